#ifndef BENCHMARKS_TASKS_ISOLATE_H
#define BENCHMARKS_TASKS_ISOLATE_H

#include "examples/common/failure.h"

/* Runs the action in a child process, and brings back what it wrote to the `size` bytes of the
 * subject. Two OpenMP runtimes cannot share a process, and their threads spin and never end. */
bool isolate(void (*action)(void *subject), void *subject, size_t size, failure *why);

#endif
