/* What this process uses of the heap, of memory and of the CPUs. */
#ifndef BENCHMARKS_TASKS_USAGE_H
#define BENCHMARKS_TASKS_USAGE_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the heap can be watched. It cannot under a sanitizer, which has its own. */
bool heap_is_visible(void);

/* In use, with the allocator's own headers. */
double heap_bytes(void);

typedef struct allocations {
    uint64_t by_caller, by_all_threads;
} allocations;

/* Counts calls of malloc and its relatives, by any library, between these two. */
void allocations_start(void);
allocations allocations_stop(void);

uint64_t resident_bytes(void);

/* Of all threads. */
double cpu_seconds(void);

#endif
