/* The one source of the library's own heap memory, so that tests can count it and make it fail. */
#ifndef BERTH_SUPPORT_HEAP_H
#define BERTH_SUPPORT_HEAP_H

#include "support/status.h"

/* Zeroed, or null. Give it back with free(). */
void *heap_allocate(size_t bytes) __attribute__((malloc));

/* For `return NO_HEAP("a task")`. */
#define NO_HEAP(what) (heap_note_shortage(what), BERTH_ERROR_OUT_OF_MEMORY)
void heap_note_shortage(const char *what) __attribute__((cold));

/* How often the calling thread has said so. It tells want of heap from want of other memory. */
unsigned heap_shortages(void);

#endif
