/* What Berth and a hand-built CUDA graph do to be timed. Functions return null, or why they
 * failed. */
#ifndef BENCHMARKS_LOOPS_REPLAYER_H
#define BENCHMARKS_LOOPS_REPLAYER_H

#include "benchmarks/loops/edges.h"
#include "benchmarks/tasks/contender.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct replayer {
    const char *(*open)(const board *data, void **state);
    const char *(*record)(void *state, const workload *tasks, const edges *order);
    /* Makes so many launches, and returns once all have finished. */
    const char *(*run)(void *state, uint64_t launches);
    const char *(*close)(void *state);
} replayer;

extern const replayer graph_by_hand; /* only with HAVE_KERNELS */

#ifdef __cplusplus
}
#endif

#endif
