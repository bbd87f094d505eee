/* OpenMP tasks with `depend` clauses. It is built by GCC and by Clang, each for its own runtime. */
#include "benchmarks/tasks/contender.h"

static const char *open_team(const board *data, void **state)
{
    *state = (void *)data;
    return NULL;
}

static void spawn(word *words, const step *task)
{
    uint32_t salt = task->salt;
    uint64_t *target = &words[task->target].value;
    if (task->source_count == 0) {
#pragma omp task depend(inout : target[0])
        update_alone(target, salt);
        return;
    }
    const uint64_t *a = &words[task->source[0]].value;
    const uint64_t *b = &words[task->source[1]].value;
    const uint64_t *c = &words[task->source[2]].value;
#pragma omp task depend(in : a[0], b[0], c[0]) depend(inout : target[0])
    update_from(a, b, c, target, salt);
}

static const char *run_team(void *state, const workload *tasks)
{
    const board *data = state;
#pragma omp parallel num_threads((int)data->venue->workers)
#pragma omp single
    for (uint64_t i = 0, since_wait = 0; i < tasks->count; i++) {
        spawn(data->host, &tasks->steps[i]);
        if (++since_wait == data->venue->taskwait) {
            since_wait = 0;
#pragma omp taskwait
        }
    }
    return NULL;
}

static const char *close_team(void *state)
{
    (void)state;
    return NULL;
}

const contender exported = {open_team, run_team, close_team};
