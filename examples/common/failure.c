#include "examples/common/failure.h"

#include <stdarg.h>
#include <stdio.h>

void failure_set(failure *why, const char *format, ...)
{
    failure draft = {{0}};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(draft.message, sizeof draft.message, format, arguments);
    va_end(arguments);
    *why = draft;
}
