#include "support/heap.h"

#include <stdlib.h>

static _Thread_local unsigned shortages;

void *heap_allocate(size_t bytes)
{
    return calloc(1, bytes);
}

void heap_note_shortage(const char *what)
{
    shortages++;
    set_message("out of host memory for %s", what);
}

unsigned heap_shortages(void)
{
    return shortages;
}
