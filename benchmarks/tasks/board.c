#include "benchmarks/tasks/board.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "examples/common/command.h"

static word *allocate_words(uint64_t count)
{
    word *words = aligned_alloc(sizeof(word), count * sizeof(word));
    if (!words)
        command_fail("no memory for %" PRIu64 " data", count);
    return memset(words, 0, count * sizeof(word));
}

static void check_cuda(const char *error)
{
    if (error)
        command_fail("CUDA failed: %s", error);
}

board board_create_on_host(const venue *where, uint32_t count)
{
    return (board){
        .venue = where,
        .count = count,
        .host = allocate_words(count),
        .expected = allocate_words((uint64_t)count * (where->cuda ? 2 : 1)),
    };
}

board board_create(const venue *where, uint32_t count)
{
    board data = board_create_on_host(where, count);
    if (where->cuda)
        check_cuda(where->cuda->allocate(count, &data.device));
    return data;
}

void board_destroy(board *data)
{
    if (data->device)
        data->venue->cuda->deallocate(data->device);
    free(data->host);
    free(data->expected);
}

static bool on_device(const board *data, work what)
{
    return data->device && what != WORK_EMPTY;
}

/* The host's come first, then the device's. */
static word *expected_of(const board *data, work what)
{
    return data->expected + (on_device(data, what) ? data->count : 0);
}

void board_expect(board *data, const workload *tasks)
{
    word *expected = expected_of(data, tasks->work);
    for (uint64_t i = 0; i < tasks->count; i++)
        apply_step(expected, &tasks->steps[i]);
}

bool board_matches(board *data, work what)
{
    word *downloaded = NULL;
    if (on_device(data, what)) {
        downloaded = allocate_words(data->count);
        check_cuda(data->venue->cuda->download(data->device, data->count, downloaded));
    }
    const word *actual = downloaded ? downloaded : data->host;
    size_t bytes = data->count * sizeof(word);
    bool same = memcmp(expected_of(data, what), actual, bytes) == 0;
    /* So that one wrong result does not condemn those after it. */
    memcpy(expected_of(data, what), actual, bytes);
    free(downloaded);
    return same;
}

static const char *time_attempt(void *subject, double *microseconds)
{
    const attempt *self = subject;
    const workload *all = &self->what.tasks;
    workload batch = {all->work, self->what.one_by_one ? 1 : all->count, all->steps};
    const char *error = NULL;
    double start = now();
    for (; !error && batch.steps < all->steps + all->count; batch.steps += batch.count)
        error = self->who->run(self->state, &batch);
    *microseconds = (now() - start) * 1e6 / (double)all->count;
    return error;
}

rival board_rival(attempt *made, figure *result)
{
    return (rival){.take = time_attempt, .subject = made, .result = result};
}

void board_verify(const attempt *made, figure *result)
{
    /* Each run goes on from the last one's values, so one comparison checks them all. */
    for (uint64_t run = 0; run < 1 + result->runs; run++)
        board_expect(made->data, &made->what.tasks);
    result->verified = board_matches(made->data, made->what.tasks.work);
}

const char *board_time(board *data, const contender *who, void *state, const trial *what,
                       uint64_t repeats, figure *result)
{
    attempt made = {data, who, state, *what};
    const char *error = figure_measure(time_attempt, &made, repeats, result);
    if (!error)
        board_verify(&made, result);
    return error;
}
