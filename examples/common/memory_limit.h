#ifndef EXAMPLES_COMMON_MEMORY_LIMIT_H
#define EXAMPLES_COMMON_MEMORY_LIMIT_H

#include "examples/common/failure.h"

/* Whether the host has this much memory to spare; `what` begins the message if not. Ask before a
 * big allocation: Linux grants more than it has, and later kills the program that uses it. */
bool fits_in_memory(double bytes, const char *what, failure *why);

#endif
