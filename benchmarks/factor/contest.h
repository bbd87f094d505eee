/* One matrix, factored in turn by Berth and by each peer. */
#ifndef BENCHMARKS_FACTOR_CONTEST_H
#define BENCHMARKS_FACTOR_CONTEST_H

#include "benchmarks/harness/figure.h"

#define PEER_NAMES "cudastf,cusolver,cusolver_resident,lapack,none"

typedef struct problem {
    uint64_t n, tile;
    target over_cudastf;
    target of_resident; /* Berth's time over that of potrf alone */
    uint64_t budget;    /* the most device memory that Berth may use to meet them; zero for any */
    bool replayed;      /* berth_replay takes part */
    target replayed_over_cudastf;
} problem;

typedef struct contest {
    const char *peers;  /* a list of those names; null for all */
    const char *no_gpu; /* why the tasks run on CPUs, or null */
    uint64_t repeats;   /* as figure_measure takes it */
    bool has_budget;    /* BERTH_DEVICE_BUDGET is set, and replaces that of each problem */
} contest;

/* Measures and reports one problem. False if a contender failed or gave a wrong factor. */
bool contest_run(const contest *rules, const problem *sizes, report *out);

#endif
