/* What every task does: it stirs all of its inputs into its output, so that a stale word or two
 * tasks out of order change the result. */
#ifndef BENCHMARKS_TRAFFIC_MIX_H
#define BENCHMARKS_TRAFFIC_MIX_H

#include "benchmarks/traffic/graph.h"
#include "examples/common/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mix {
    uint32_t *tiles[1 + MOST_INPUTS]; /* the output, then the inputs */
    uint32_t parts[1 + MOST_INPUTS];
    uint32_t count;
    uint32_t salt;
    bool overwrites;
    uint64_t part_words;
    uint64_t nanoseconds; /* that a kernel lasts, at least */
} mix;

/* A task's arguments are a mix that lacks only the addresses. */
static inline mix mix_of_task(const berth_task *task)
{
    mix job = *(const mix *)berth_task_args(task);
    for (uint32_t i = 0; i < job.count; i++)
        job.tiles[i] = (uint32_t *)berth_task_data(task, i);
    return job;
}

/* Sets every `step`th word of one part of the output. */
ANYWHERE static inline void mix_part(const mix *job, uint32_t part, uint64_t first, uint64_t step)
{
    const uint64_t words = job->part_words;
    const uint32_t salt = job->salt, kept = job->overwrites ? 0 : ~0U;
    uint32_t *output = job->tiles[0] + part * words;
    for (uint64_t i = first; i < words; i += step)
        output[i] = ((output[i] ^ output[i] >> 15) & kept) + salt;

    for (uint32_t tile = 1; tile < job->count; tile++) {
        /* A smaller input repeats, and a larger one is folded. */
        for (uint32_t at = part % job->parts[tile]; at < job->parts[tile]; at += job->parts[0]) {
            const uint32_t *input = job->tiles[tile] + at * words;
            for (uint64_t i = first; i < words; i += step)
                output[i] = 33 * output[i] + input[i];
        }
    }
}

berth_status mix_on_cuda(berth_task *task);

#ifdef __cplusplus
}
#endif

#endif
