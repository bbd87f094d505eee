/* The programs whose traffic is measured, each in the order that a textbook would give. */
#ifndef BENCHMARKS_TRAFFIC_WORKLOADS_H
#define BENCHMARKS_TRAFFIC_WORKLOADS_H

#include "benchmarks/traffic/graph.h"

#define WORKLOAD_NAMES                                                                 \
    "cholesky,lu,gemm,sweeps,row-cholesky,small-window,norm,awaited-norm,fresh,mixed," \
    "mixed-random,random,drifting,long-sweeps,long-cholesky,long-gemm"

/* No workload may move more than this many times what submission order does. */
#define MOST_OVER_SUBMISSION_ORDER 1.1

typedef struct workload {
    const char *name;
    void (*build)(graph *self, uint32_t size, uint64_t seed);
    uint32_t size;       /* tiles along a side, sweeps or tasks */
    uint32_t window;     /* zero for the default */
    uint32_t most_tiles; /* that it may move; zero if it has no target of its own */
} workload;

/* Ends at one with no name. */
extern const workload workloads[];

graph workload_graph(const workload *which, uint64_t seed);

#endif
