/* The fewest edges that keep a workload's steps in order: none is implied by others. */
#ifndef BENCHMARKS_LOOPS_EDGES_H
#define BENCHMARKS_LOOPS_EDGES_H

#include "benchmarks/tasks/workload.h"

/* Step i follows the steps from before[first[i]] up to before[first[i + 1]]. */
typedef struct edges {
    uint32_t *first;
    uint32_t *before;
} edges;

/* Exits if memory is short. */
edges edges_of(const workload *tasks);
void edges_destroy(edges *order);

#endif
