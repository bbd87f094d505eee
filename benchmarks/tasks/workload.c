#include "benchmarks/tasks/workload.h"

#include <inttypes.h>
#include <stdlib.h>

#include "examples/common/command.h"

static workload allocate(work what, uint64_t count)
{
    workload tasks = {what, count, calloc(count, sizeof(step))};
    if (!tasks.steps)
        command_fail("no memory for a list of %" PRIu64 " tasks", count);
    for (uint64_t i = 0; i < count; i++)
        tasks.steps[i].salt = (uint32_t)i + 1;
    return tasks;
}

workload workload_of_cycle(work what, uint64_t count, uint32_t words)
{
    workload tasks = allocate(what, count);
    for (uint64_t i = 0; i < count; i++)
        tasks.steps[i].target = (uint32_t)(i % words);
    return tasks;
}

/* Two rows that take turns. They wrap around, so the three neighbours are always distinct. */
static void aim_stencil(step *task, uint64_t index)
{
    uint32_t column = index % STENCIL_WIDTH;
    uint32_t read_row = index / STENCIL_WIDTH % 2;
    task->target = (1 - read_row) * STENCIL_WIDTH + column;
    for (; task->source_count < SOURCES; task->source_count++) {
        uint32_t neighbour = (column + STENCIL_WIDTH - 1 + task->source_count) % STENCIL_WIDTH;
        task->source[task->source_count] = read_row * STENCIL_WIDTH + neighbour;
    }
}

static bool uses(const step *task, uint32_t index)
{
    for (uint32_t i = 0; i < task->source_count; i++)
        if (task->source[i] == index)
            return true;
    return task->target == index;
}

static void aim_randomly(step *task, unsigned short seed[3])
{
    task->target = (uint32_t)(erand48(seed) * PATTERN_WORDS);
    while (task->source_count < SOURCES) {
        uint32_t index = (uint32_t)(erand48(seed) * PATTERN_WORDS);
        if (!uses(task, index))
            task->source[task->source_count++] = index;
    }
}

workload workload_of_pattern(work what, uint64_t count, pattern shape)
{
    if (shape == CHAIN || shape == INDEPENDENT)
        return workload_of_cycle(what, count, shape == CHAIN ? 1 : INDEPENDENT_WORDS);
    workload tasks = allocate(what, count);
    unsigned short seed[3] = {1, 2, 3};
    for (uint64_t i = 0; i < count; i++) {
        if (shape == STENCIL)
            aim_stencil(&tasks.steps[i], i);
        else
            aim_randomly(&tasks.steps[i], seed);
    }
    return tasks;
}

void workload_destroy(workload *tasks)
{
    free(tasks->steps);
}
