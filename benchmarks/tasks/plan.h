/* What the command line asks for. */
#ifndef BENCHMARKS_TASKS_PLAN_H
#define BENCHMARKS_TASKS_PLAN_H

#include "benchmarks/tasks/workload.h"

#define SECTION_NAMES "cpu,footprint,empty,kernel,latency,overlap,gpu_footprint"
#define PEER_NAMES "gcc_openmp,llvm_openmp,starpu,raw,berth_body,cudastf,none"
#define PATTERN_NAMES "chain,independent,stencil,random"

static const char *const pattern_names[PATTERNS] = {"chain", "independent", "stencil", "random"};

typedef struct plan {
    const char *sections, *peers, *patterns; /* lists of those names; null for all */
    uint64_t tasks;                          /* zero: each section's own number */
    uint64_t repeats;                        /* as figure_measure takes it */
    uint64_t long_run;
    uint64_t live_data;
} plan;

#endif
