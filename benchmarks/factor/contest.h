/* One matrix, factored in turn by Berth and by each peer. */
#ifndef BENCHMARKS_FACTOR_CONTEST_H
#define BENCHMARKS_FACTOR_CONTEST_H

#include "benchmarks/harness/figure.h"

#define PEER_NAMES "cudastf,cusolver,cusolver_resident,lapack,none"

typedef struct problem {
    uint64_t n, tile;
    target over_cudastf;
} problem;

typedef struct contest {
    const char *peers;  /* a list of those names; null for all */
    const char *no_gpu; /* why the tasks run on CPUs, or null */
    uint64_t repeats;   /* as figure_measure takes it */
} contest;

/* Measures and reports one problem. False if a contender failed or gave a wrong factor. */
bool contest_run(const contest *rules, const problem *sizes, report *out);

#endif
