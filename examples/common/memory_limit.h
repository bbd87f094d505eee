#ifndef EXAMPLES_COMMON_MEMORY_LIMIT_H
#define EXAMPLES_COMMON_MEMORY_LIMIT_H

#include "examples/common/failure.h"

/* Whether the host has this much memory to spare; `what` begins the message if not. Ask before a
 * big allocation: Linux grants more than it has, and later kills the program that uses it. */
bool fits_in_memory(double bytes, const char *what, failure *why);

/* The same, but exits if not. */
void require_memory(double bytes, const char *what);

/* As calloc, but exits on failure. */
void *allocate_or_exit(size_t count, size_t size);

#endif
