/* Long runs of brief tasks, which go in convoys. */
#include "support/random.h"
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"
#include "tests/scheduler/insight.h"

#include <stdatomic.h>
#include <string.h>

enum {
    DATA = 12,
    SOURCES = 2
};

/* A thread of the simulator may run a body while the scheduler writes the task's flags. */
static bool can_count;
static atomic_uint convoyed;

static berth_status count_on_cuda(berth_task *task)
{
    convoyed += is_in_convoy(task);
    return job_on_cuda(task);
}

static berth_status count_on_cpu(berth_task *task)
{
    convoyed += can_count && is_in_convoy(task);
    return job_on_cpu(task);
}

static const berth_kind counted = {.name = "brief", .cuda = count_on_cuda, .cpu = count_on_cpu};

struct cell {
    berth_data *data;
    uint32_t value;
    bool spoiled;
};

/* Slow launches would be left to a crew, and no task is brief under a seed that adds stalls. */
static void start(struct rig *rig, uint64_t streams, struct cell *cells)
{
    rig_reset(rig, 0);
    RIG_START(rig, .streams = streams, .launchers = 1, .auto_replay = BERTH_OFF);
    can_count = !(rig->backend & ON_THREADED);
    convoyed = 0;
    for (struct cell *cell = cells; cell < cells + DATA; cell++) {
        *cell = (struct cell){0};
        EXPECT_OK(berth_data_create(rig->context, BERTH_SHAPE(uint32_t, 1), &cell->data));
        ADD(rig, 0, .on = berth_exec_device(0), BERTH_DEPS(berth_write(cell->data)));
    }
}

static void expect_cell(const struct cell *cell)
{
    berth_lease *lease = NULL;
    EXPECT_STATUS(berth_data_acquire(cell->data, berth_place_host(), BERTH_READ, &lease),
                  cell->spoiled ? BERTH_ERROR_TASK : BERTH_OK);
    if (cell->spoiled)
        return;
    EXPECT_EQ(*(uint32_t *)berth_lease_data(lease), cell->value);
    EXPECT_OK(berth_lease_release(lease));
}

/* Now and then it is one that no convoy can take, or that fails. Returns whether it fails. */
static bool submit_some_task(struct rig *rig, struct cell *cells, uint64_t *random)
{
    uint64_t first = random_below(random, DATA);
    struct cell *target = &cells[first];
    bool overwrites = target->spoiled || !random_below(random, 4);
    berth_dep deps[1 + SOURCES] = {(overwrites ? berth_write : berth_update)(target->data)};
    berth_task_desc desc = {.kind = &counted, .on = berth_exec_device(0), .deps = deps};
    struct job job = {.operand = (uint32_t)random_below(random, 1000)};
    *target = (struct cell){target->data, job.operand + (overwrites ? 0 : target->value), false};

    desc.dep_count = 1 + random_below(random, 1 + SOURCES);
    for (uint64_t dep = 1; dep < desc.dep_count; dep++) {
        const struct cell *source = &cells[(first + dep * 5) % DATA];
        deps[dep] = berth_read(source->data);
        target->value += source->value;
        target->spoiled |= source->spoiled;
    }
    uint64_t oddity = random_below(random, 400);
    if (oddity == 0)
        job.outcome = BERTH_ERROR_TASK;
    if (oddity == 1)
        job.word = 1;
    if (oddity <= 2 && oddity > 0)
        desc.kind = &job_kind_with_word;
    if (oddity == 3)
        desc.on = berth_exec_device(rig->devices - 1);
    EXPECT_OK(submit_job(rig, job, &desc));
    target->spoiled |= oddity <= 1;
    return oddity <= 1;
}

TEST(convoys_give_the_results_and_failures_of_a_serial_run, ON_GPUS)
{
    struct cell cells[DATA];
    start(rig, 0, cells);
    uint64_t random = 1;
    uint64_t rounds = scaled(3);
    for (uint64_t round = 0; round < rounds; round++) {
        bool fails = false;
        for (int i = 0; i < 1500; i++)
            fails |= submit_some_task(rig, cells, &random);
        EXPECT_STATUS(berth_context_wait(rig->context), fails ? BERTH_ERROR_TASK : BERTH_OK);
        for (int i = 0; i < DATA; i++)
            expect_cell(&cells[i]);
    }
    if (rig_is_stepped(rig))
        EXPECT_AT_LEAST(convoyed, 500 * rounds);
}

static void add_to_two_chains(struct rig *rig, struct cell *cells, int count, int failing)
{
    for (int i = 0; i < count; i++) {
        struct job job = {.operand = 1, .outcome = i == failing ? BERTH_ERROR_TASK : BERTH_OK};
        EXPECT_OK(submit_job(rig, job,
                             BERTH_TASK(.kind = &counted, .on = berth_exec_device(0),
                                        BERTH_DEPS(berth_update(cells[i % 2].data)))));
        cells[i % 2].value++;
    }
}

TEST(a_body_that_fails_in_a_convoy_stops_only_what_follows_from_it, ON_GPUS)
{
    struct cell cells[DATA];
    start(rig, 0, cells);
    add_to_two_chains(rig, cells, 2000, 1900);
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "told to fail");
    cells[0].spoiled = true;
    expect_cell(&cells[0]);
    expect_cell(&cells[1]);
    EXPECT_EQ(rig_counters(rig).tasks_failed, 1);
    EXPECT_EQ(rig_counters(rig).tasks_skipped, 49);
    if (rig_is_stepped(rig))
        EXPECT_AT_LEAST(convoyed, 1000);
}

/* The simulator's bodies fail only later, as kernels, so this refuses a launch itself. */
TEST(the_rest_of_a_convoy_goes_on_after_a_launch_is_refused, ON_H100X1)
{
    unsigned refusals = 0;
    for (uint64_t nth = 900; nth < 940; nth += 3) {
        struct cell cells[DATA];
        start(rig, 0, cells);
        EXPECT_OK(berth_context_wait(rig->context));
        add_to_two_chains(rig, cells, 1000, -1);
        EXPECT_OK(berth_sim_fail_call(rig->machine, nth));
        if (berth_context_wait(rig->context) == BERTH_OK)
            continue;
        EXPECT(strstr(berth_last_error(), "launching its kernel"));
        refusals++;
        bool first_is_spoiled = berth_data_wait(cells[0].data) != BERTH_OK;
        EXPECT_STATUS(berth_data_wait(cells[!first_is_spoiled].data), BERTH_ERROR_DRIVER);
        expect_cell(&cells[first_is_spoiled]);
        EXPECT_EQ(rig_counters(rig).tasks_failed, 1);
    }
    EXPECT_AT_LEAST(refusals, 10);
}

/* Stands for another thread, which acts while a convoy is being launched. */
static struct {
    struct rig *rig;
    struct cell cells[DATA];
    void (*act)(struct rig *rig, struct cell *cells);
    CUresult (*launch_twin)(CUstream stream, const struct twin *twin);
} meddler;

static const berth_kind watched = {.name = "watched", .cuda = count_on_cuda, .cpu = count_on_cpu};

static CUresult meddle(CUstream stream, const struct twin *twin)
{
    if (twin->name == watched.name) {
        EXPECT(is_in_convoy(twin->argument));
        meddler.act(meddler.rig, meddler.cells);
    }
    return meddler.launch_twin(stream, twin);
}

static struct cell *start_meddling(struct rig *rig, uint64_t streams,
                                   void (*act)(struct rig *, struct cell *))
{
    start(rig, streams, meddler.cells);
    meddler.rig = rig;
    meddler.act = act;
    meddler.launch_twin = rig->driver->hooks.launch_twin;
    rig->driver->hooks.launch_twin = meddle;
    return meddler.cells;
}

/* Enough to be taken for brief. */
static void warm_up(struct rig *rig, struct cell *cell, int device)
{
    for (int i = 0; i < 600; i++, cell->value++)
        ADD(rig, 1, .kind = &counted, .on = berth_exec_device(device),
            BERTH_DEPS(berth_update(cell->data)));
}

static void read_on_the_first_device(struct rig *rig, struct cell *cells)
{
    berth_group *group = new_group(rig);
    warm_up(rig, &cells[0], 0);
    ADD(rig, 0, .kind = &counted, .on = berth_exec_device(0), .group = group,
        BERTH_DEPS(berth_update(cells[0].data), berth_read(cells[2].data)));
    cells[0].value += cells[2].value;
    EXPECT_STATUS(berth_group_wait_for(group, 0.1), BERTH_NOT_READY);
}

TEST(a_convoy_does_not_follow_that_of_another_device, ON_H100X8)
{
    struct cell *cells = start_meddling(rig, 1, read_on_the_first_device);
    EXPECT_OK(berth_data_prefetch(cells[2].data, berth_place_device(1)));
    EXPECT_OK(berth_context_wait(rig->context));
    warm_up(rig, &cells[1], 1);
    cells[2].value = 7 + cells[1].value;
    ADD(rig, 7, .kind = &watched, .on = berth_exec_device(1),
        BERTH_DEPS(berth_update(cells[2].data), berth_read(cells[1].data)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(cells[0].value, 1207);
    expect_cell(&cells[0]);
}

static void cut_and_overwrite(struct rig *rig, struct cell *cells)
{
    berth_group *group = new_group(rig);
    for (uint64_t half = 0; half < 2; half++) {
        berth_box box = {.rank = 1, .origin = {half * WORDS / 2}, .extent = {WORDS / 2}};
        ADD(rig, 0, .on = berth_exec_host(), .group = group,
            BERTH_DEPS(berth_within(berth_read(cells[2].data), &box)));
        EXPECT_OK(berth_group_wait(group));
    }
    for (uint64_t half = 0; half < 2; half++) {
        berth_box box = {.rank = 1, .origin = {half * WORDS / 2}, .extent = {WORDS / 2}};
        ADD(rig, 9, .on = berth_exec_device(0),
            BERTH_DEPS(berth_within(berth_write(cells[2].data), &box)));
    }
}

/* The simulator reports a race if not. */
TEST(a_convoys_read_counts_for_a_datum_that_is_cut_meanwhile, ON_H100X1)
{
    struct cell *cells = start_meddling(rig, 0, cut_and_overwrite);
    cells[2].data = new_array(rig, "cut");
    ADD(rig, 7, .on = berth_exec_device(0), BERTH_DEPS(berth_write(cells[2].data)));
    EXPECT_VALUE(cells[2].data, 7);
    warm_up(rig, &cells[0], 0);
    ADD(rig, 0, .kind = &watched, .on = berth_exec_device(0),
        BERTH_DEPS(berth_read(cells[2].data), berth_read(cells[0].data)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_VALUE(cells[2].data, 9);
}
