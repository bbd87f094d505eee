/* A program that is timed on more and more GPUs. It names no device, and gives only cost hints. */
#ifndef BENCHMARKS_SPEEDUP_WORKLOAD_H
#define BENCHMARKS_SPEEDUP_WORKLOAD_H

#include <berth/berth.h>

typedef struct problem {
    uint64_t size, tile;
    uint64_t steps; /* zero for a workload that has none */
} problem;

/* One run's timed part. */
typedef struct lap {
    double seconds;
    berth_counters before, after;
} lap;

/* Each function exits on any failure, which includes a wrong result. A timing-only machine
 * computes no result, and none is checked. */
typedef struct workload {
    const char *name;
    const char *absent; /* why it cannot run on a real GPU in this build, or null */
    problem real, simulated;
    void *(*open)(berth_machine *machine, problem sizes, bool computes);
    void (*run)(void *state, berth_context *context, lap *timed);
    void (*close)(void *state);
} workload;

workload cholesky_workload(void);
workload stencil_workload(void);

/* Call these around the timed part, with nothing pending. */
void lap_begin(berth_machine *machine, berth_context *context, lap *timed);
void lap_end(berth_machine *machine, berth_context *context, lap *timed);

#endif
