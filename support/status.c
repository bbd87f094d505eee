#include "support/status.h"

#include "support/heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define QUOTE(text) #text
#define NUMBER(macro) QUOTE(macro)

/* At each end of a message that is too long. That leaves room to put a rank before it. */
enum {
    KEPT_BYTES = 224
};

static _Thread_local char message[MESSAGE_BYTES];
static _Thread_local unsigned edition;

unsigned message_edition(void)
{
    return edition;
}

/* A long name or path must not push out the cause, which comes last. So the middle goes. */
__attribute__((format(printf, 3, 0))) static void restore_end(char *draft, size_t length,
                                                              const char *format, va_list arguments)
{
    char *whole = heap_allocate(length + 1);
    if (!whole)
        return;
    (void)vsnprintf(whole, length + 1, format, arguments);
    (void)snprintf(draft + KEPT_BYTES, MESSAGE_BYTES - KEPT_BYTES, "...%s",
                   whole + length - KEPT_BYTES);
    free(whole);
}

void set_message_va(const char *format, va_list arguments)
{
    char draft[MESSAGE_BYTES];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(draft, sizeof draft, format, arguments);
    if (length >= MESSAGE_BYTES)
        restore_end(draft, (size_t)length, format, again);
    va_end(again);
    memcpy(message, draft, strlen(draft) + 1);
    edition++;
}

void set_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message_va(format, arguments);
    va_end(arguments);
}

const char *berth_last_error(void)
{
    return message;
}

const char *berth_status_name(berth_status status)
{
    static const char *const names[] = {
        [BERTH_OK] = "ok",
        [BERTH_NOT_READY] = "not ready",
        [BERTH_ERROR_INVALID] = "invalid argument",
        [BERTH_ERROR_OUT_OF_MEMORY] = "out of memory",
        [BERTH_ERROR_NO_DEVICE] = "no device",
        [BERTH_ERROR_UNSUPPORTED] = "unsupported",
        [BERTH_ERROR_UNINITIALIZED] = "uninitialised data",
        [BERTH_ERROR_DEADLOCK] = "deadlock",
        [BERTH_ERROR_TASK] = "task failed",
        [BERTH_ERROR_CANCELLED] = "cancelled",
        [BERTH_ERROR_DRIVER] = "driver error",
        [BERTH_ERROR_DEVICE_FAULT] = "device fault",
        [BERTH_ERROR_CHECK] = "simulator check failed",
        [BERTH_ERROR_IO] = "I/O error",
        [BERTH_ERROR_INTERRUPTED] = "interrupted",
        [BERTH_ERROR_DIVERGED] = "ranks diverged",
        [BERTH_ERROR_NETWORK] = "network error",
    };
    return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown status";
}

const char *berth_version(void)
{
    return NUMBER(BERTH_VERSION_MAJOR) "." NUMBER(BERTH_VERSION_MINOR) "." NUMBER(
        BERTH_VERSION_PATCH);
}
