/* A peer for benchmarks/overhead that swaps the first two tasks of every run. */
#include "benchmarks/tasks/contender.h"

static const char *open_words(const board *data, void **state)
{
    *state = data->host;
    return NULL;
}

static const char *run_out_of_order(void *words, const workload *tasks)
{
    for (uint64_t i = 0; i < tasks->count; i++)
        apply_step(words, &tasks->steps[i < 2 ? 1 - i : i]);
    return NULL;
}

static const char *close_words(void *words)
{
    (void)words;
    return NULL;
}

const contender exported = {open_words, run_out_of_order, close_words};
