/* Tasks of `collective` kinds. */
#include "tests/runtime/places/roll.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define ON_SEVERAL_GPUS (ON_PEERS | ON_NO_PEERS)

enum {
    MOST_RANKS = 4,
    MOST_LAUNCHES = 2000
};

/* The collectives that each device has run, in order. */
struct history {
    const struct meeting *launches[MOST_RANKS][MOST_LAUNCHES];
    size_t count[MOST_RANKS];
};

/* One all-reduce, which leaves in each member's row the sum of all the rows, plus one. */
struct meeting {
    struct history *history;
    uint32_t devices, arrived;
    uint32_t *rows[MOST_RANKS];
};

static void sum_rows(uint32_t *const *rows, uint64_t count, uint64_t width)
{
    for (uint64_t x = 0; x < width; x++) {
        uint32_t sum = 1;
        for (uint64_t rank = 0; rank < count; rank++)
            sum += rows[rank][x];
        for (uint64_t rank = 0; rank < count; rank++)
            rows[rank][x] = sum;
    }
}

/* The last to arrive does it for all, which is right only if they all have their data just then. */
static berth_status all_reduce(berth_task *task)
{
    struct meeting *meeting = *(struct meeting *const *)berth_task_args(task);
    struct history *history = meeting->history;
    berth_member member = berth_task_member(task);
    int device = berth_task_device(task);
    EXPECT(history->count[device] < MOST_LAUNCHES);
    history->launches[device][history->count[device]++] = meeting;
    meeting->devices |= 1U << device;
    meeting->rows[member.index] =
        (uint32_t *)berth_task_data(task, 0) + member.index * berth_task_stride(task, 0, 1);
    if (++meeting->arrived == member.count)
        sum_rows(meeting->rows, member.count, berth_task_extent(task, 0, 0));
    return BERTH_OK;
}

/* The field has a row for each member. */
static void submit_all_reduce(struct rig *rig, berth_exec grid, const struct field *field,
                              struct meeting *meeting)
{
    static const berth_kind kind = {"all-reduce", .cpu = all_reduce, .cuda = all_reduce,
                                    .collective = BERTH_ON};
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .on = grid, .args = (void *)&meeting,
                           .args_size = sizeof(struct meeting *),
                           BERTH_DEPS(berth_reaching(berth_update(field->data), &own_share))));
    uint32_t *rows[MOST_RANKS];
    for (uint64_t rank = 0; rank < field->height; rank++)
        rows[rank] = field->model + rank * field->width;
    sum_rows(rows, field->height, field->width);
}

static const struct meeting *next_shared(const struct history *history, int device, int other,
                                         size_t *at)
{
    while (*at < history->count[device]) {
        const struct meeting *meeting = history->launches[device][(*at)++];
        if (meeting->devices >> other & 1)
            return meeting;
    }
    return NULL;
}

static void expect_one_order(const struct history *history)
{
    for (int one = 0; one < MOST_RANKS; one++)
        for (int other = 0; other < one; other++)
            for (size_t here = 0, there = 0; here < history->count[one];)
                EXPECT(next_shared(history, one, other, &here) ==
                       next_shared(history, other, one, &there));
}

/* A run of all-reduces on one grid, over more fields than a budget holds. */
struct series {
    struct rig *rig;
    berth_exec grid;
    struct field fields[5];
    struct meeting *meetings;
    size_t count;
};

static struct series new_series(struct rig *rig, berth_exec grid, struct history *history,
                                size_t count)
{
    struct series series = {rig, grid, .meetings = calloc(count, sizeof(struct meeting)), count};
    EXPECT(series.meetings);
    for (size_t i = 0; i < count; i++)
        series.meetings[i].history = history;
    for (size_t i = 0; i < COUNT_OF(series.fields); i++)
        series.fields[i] = wrap_field(rig, i % 2 ? MEMORY_PINNED : MEMORY_PAGEABLE, 256,
                                      berth_grid_size(grid), 256);
    return series;
}

/* Between all-reduces one member changes its row, so that the members are ready in any order. */
static void *submit_series(void *argument)
{
    struct series *series = argument;
    for (size_t i = 0; i < series->count; i++) {
        const struct field *field = &series->fields[i % COUNT_OF(series->fields)];
        uint32_t rank = (uint32_t)(i / 3 % field->height);
        berth_exec on = i % 4 ? member_of(series->grid, rank) : berth_exec_host();
        add_to_rows(series->rig, field, on, berth_place_affine(),
                    (berth_range){rank, rank + 1, 1, 1}, i % 7 ? 0 : 1e-4);
        submit_all_reduce(series->rig, series->grid, field, &series->meetings[i]);
    }
    return NULL;
}

static void finish_series(struct series *series)
{
    for (size_t i = 0; i < COUNT_OF(series->fields); i++)
        EXPECT_FIELD(series->fields[i]);
    for (size_t i = 0; i < series->count; i++)
        EXPECT_EQ(series->meetings[i].arrived, berth_grid_size(series->grid));
    free(series->meetings);
}

static struct history *new_history(struct rig *rig)
{
    return (void *)caller_allocate(rig, MEMORY_PAGEABLE, 0, WORDS_IN(sizeof(struct history))).words;
}

TEST(a_thousand_all_reduces_amid_eviction_keep_one_order, ON_SEVERAL_GPUS | ON_MIXEDX3)
{
    RIG_START(rig, .device_budget = 4 * KIB, .window = 64);
    struct history *history = new_history(rig);
    struct series series = new_series(rig, row_of(rig, 2), history, 1000);
    submit_series(&series);
    settle(rig);
    expect_one_order(history);
    finish_series(&series);
    EXPECT_AT_LEAST(rig_counters(rig).evictions, 100);
}

static void run_on_overlapping_grids(struct rig *rig, bool threads)
{
    RIG_START(rig, .device_budget = 8 * KIB, .window = 64);
    const berth_exec gpu[] = {berth_exec_device(0), berth_exec_device(1), berth_exec_device(2)};
    const berth_exec grids[] = {GRID(rig, gpu[0], gpu[1]), GRID(rig, gpu[2], gpu[1]),
                                GRID(rig, gpu[2], gpu[0]), GRID(rig, gpu[1], gpu[0]),
                                row_of(rig, 4)};
    struct history *history = new_history(rig);
    struct series series[COUNT_OF(grids)];
    pthread_t submitters[COUNT_OF(grids)];
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        series[i] = new_series(rig, grids[i], history, 50);
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        if (threads)
            EXPECT_EQ(pthread_create(&submitters[i], NULL, submit_series, &series[i]), 0);
        else
            submit_series(&series[i]);
    for (size_t i = 0; threads && i < COUNT_OF(grids); i++)
        EXPECT_EQ(pthread_join(submitters[i], NULL), 0);
    settle(rig);
    expect_one_order(history);
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        finish_series(&series[i]);
}

TEST(collectives_on_overlapping_grids_keep_one_order, ON_SEVERAL_GPUS)
{
    run_on_overlapping_grids(rig, false);
}

TEST(collectives_from_several_threads_keep_one_order, ON_SEVERAL_GPUS)
{
    run_on_overlapping_grids(rig, true);
}

TEST(each_member_has_a_communicator_that_lasts, ON_SEVERAL_GPUS)
{
    RIG_START(rig, .window = 1);
    struct roll *first = new_roll(rig), *second = new_roll(rig);
    CALL_ROLL(rig, first, .kind = &collective_roll_kind, .on = row_of(rig, 4));
    CALL_ROLL(rig, second, .kind = &collective_roll_kind, .on = row_of(rig, 4));
    settle(rig);
    for (int i = 0; i < 4; i++) {
        void *own = first->answers[i].communicator;
        EXPECT(own && own == second->answers[i].communicator);
        for (int other = 0; other < i; other++)
            EXPECT(own != first->answers[other].communicator);
    }
}

TEST(no_member_starts_until_all_have_their_data, ON_H100X8 | ON_PCIEX4)
{
    keep_steady_time(rig);
    struct field field = small_field(rig);
    double start = berth_machine_now(rig->machine);
    add_to_rows(rig, &field, berth_exec_host(), HOST, (berth_range){30, 31, 1, 1}, 1);
    struct roll *roll = new_roll(rig), *bystander = new_roll(rig);
    CALL_ROLL(rig, roll, .kind = &collective_roll_kind, .on = row_of(rig, 4),
              BERTH_DEPS(berth_reaching(berth_read(field.data), &own_share)));
    CALL_ROLL(rig, bystander, .on = row_of(rig, 4));
    settle(rig);
    EXPECT_EQ(roll_later_than(roll, start + 0.9), 0xf);
    EXPECT_EQ(roll_later_than(bystander, start + 0.9), 0);
}

static void expect_collectives_to_work(struct rig *rig)
{
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .kind = &collective_roll_kind, .on = row_of(rig, 4));
    settle(rig);
    EXPECT_EQ(roll_present(roll), 0xf);
}

TEST(all_members_are_skipped_if_one_is, ON_SEVERAL_GPUS)
{
    for (uint32_t culprit = 0; culprit < 4; culprit++) {
        RIG_START(rig, 0);
        berth_dep shares = berth_reaching(berth_update(small_field(rig).data), &own_share);
        struct roll *writers = new_roll(rig), *roll = new_roll(rig);
        writers->failing = 1U << culprit;
        CALL_ROLL(rig, writers, .on = row_of(rig, 4), BERTH_DEPS(shares));
        EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "told to fail");

        berth_group *group = new_group(rig);
        CALL_ROLL(rig, roll, .kind = &collective_roll_kind, .on = row_of(rig, 4), .group = group,
                  BERTH_DEPS(shares));
        EXPECT_ERROR(berth_group_wait(group), BERTH_ERROR_TASK, "told to fail");
        EXPECT_EQ(roll_present(roll), 0);
        EXPECT_EQ(rig_counters(rig).tasks_skipped, 4);
        expect_collectives_to_work(rig);
    }
}

TEST(an_input_that_is_found_spoiled_late_leaves_no_member_waiting, ON_SEVERAL_GPUS)
{
    berth_kind kind = roll_kind;
    kind.status_word = BERTH_ON;
    berth_dep shares = berth_reaching(berth_update(small_field(rig).data), &own_share);
    struct roll *writers = new_roll(rig);
    writers->failing_late = 1 << 2;
    CALL_ROLL(rig, writers, .kind = &kind, .on = row_of(rig, 4), BERTH_DEPS(shares),
              .cost.seconds = SLOW);
    CALL_ROLL(rig, new_roll(rig), .kind = &collective_roll_kind, .on = row_of(rig, 4),
              BERTH_DEPS(shares));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "status word 42");

    /* What the others wrote is computed from the spoiled share too. */
    berth_task *task;
    berth_box first_row = {2, {0, 0}, {1, 1}};
    EXPECT_ERROR(BERTH_BEGIN(rig->context, &task, .on = berth_exec_host(),
                             BERTH_DEPS(berth_within(berth_read(shares.data), &first_row))),
                 BERTH_ERROR_TASK, "status word 42");
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "status word 42");
    expect_collectives_to_work(rig);
}

TEST(a_cancelled_collective_starts_nowhere, ON_SEVERAL_GPUS)
{
    struct gate gate = gate_shut(rig);
    struct roll *roll = new_roll(rig);
    berth_group *group = new_group(rig);
    CALL_ROLL(rig, roll, .kind = &collective_roll_kind, .on = row_of(rig, 4), .group = group,
              BERTH_DEPS(berth_read(gate.token)));
    EXPECT_OK(berth_group_cancel(group));
    gate_open(gate);
    EXPECT_STATUS(berth_group_wait(group), BERTH_ERROR_CANCELLED);
    EXPECT_EQ(roll_present(roll), 0);
    expect_collectives_to_work(rig);
}

TEST(waiting_for_one_member_while_holding_up_another_is_a_deadlock, ON_SEVERAL_GPUS)
{
    struct field field = small_field(rig);
    berth_data *results = new_array(rig, "results");
    berth_task *holder = hold_row(rig, &field, field.height - 1), *task;
    berth_box first_word = {1, {0}, {1}};
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .kind = &collective_roll_kind, .on = row_of(rig, 4),
              BERTH_DEPS(berth_reaching(berth_read(field.data), &own_share),
                         berth_reaching(berth_write(results), &own_share)));
    EXPECT_STATUS(BERTH_BEGIN(rig->context, &task, .on = berth_exec_host(),
                              BERTH_DEPS(berth_within(berth_read(results), &first_word))),
                  BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_task_end(holder, BERTH_OK));
    settle(rig);
    EXPECT_EQ(roll_present(roll), 0xf);
}

TEST(waiting_for_a_collective_behind_ones_own_lease_is_a_deadlock, ON_SEVERAL_GPUS)
{
    struct gate gate = gate_shut(rig);
    berth_data *done = new_token(rig);
    berth_group *group = new_group(rig);
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .kind = &collective_roll_kind, .on = row_of(rig, 4), .group = group,
              BERTH_DEPS(berth_read(gate.token), berth_write(done)));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_group_wait(group), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_data_wait(done), BERTH_ERROR_DEADLOCK);
    gate_open(gate);
    EXPECT_OK(berth_group_wait(group));
    EXPECT_EQ(roll_present(roll), 0xf);
}

TEST(a_collective_that_needs_the_memory_of_ones_own_lease_is_a_deadlock, ON_SEVERAL_GPUS)
{
    RIG_START(rig, .device_budget = BYTES);
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(new_array(rig, "lent"), DEVICE(2), BERTH_WRITE, &lease));
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .kind = &collective_roll_kind, .on = row_of(rig, 4),
              .scratch_bytes = BYTES);
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEADLOCK);
    EXPECT_EQ(roll_present(roll), 0);
    EXPECT_OK(berth_lease_release(lease));
    settle(rig);
    EXPECT_EQ(roll_present(roll), 0xf);
}

static berth_status submit_collective(struct rig *rig, berth_exec on)
{
    return SUBMIT_ROLL(rig, new_roll(rig), .kind = &collective_roll_kind, .on = on);
}

TEST(a_collective_needs_a_gpu_of_its_own_for_each_member, ON_GPUS | ON_SPLIT)
{
    berth_exec first = berth_exec_device(0);
    EXPECT_STATUS(submit_collective(rig, berth_exec_auto()), BERTH_ERROR_INVALID);
    EXPECT_STATUS(submit_collective(rig, berth_exec_host()), BERTH_ERROR_UNSUPPORTED);
    EXPECT_ERROR(submit_collective(rig, GRID(rig, first, berth_exec_host())),
                 BERTH_ERROR_UNSUPPORTED, "member 1", "host");
    berth_exec same_gpu = berth_exec_device(rig->split > 1 ? 1 : 0);
    EXPECT_ERROR(submit_collective(rig, GRID(rig, first, same_gpu)), BERTH_ERROR_UNSUPPORTED,
                 "members 0 and 1");
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 0);
}

static int (*nccl_all_reduce)(const void *from, void *to, size_t count, int type, int operation,
                              void *communicator, berth_stream stream);

static berth_status reduce_with_nccl(berth_task *task)
{
    enum {
        NCCL_UINT32 = 3,
        NCCL_SUM = 0
    };
    int result =
        nccl_all_reduce(berth_task_data(task, 0), berth_task_data(task, 1), WORDS, NCCL_UINT32,
                        NCCL_SUM, berth_task_communicator(task), berth_task_stream(task));
    return result ? berth_task_fail(task, "NCCL gave %d", result) : BERTH_OK;
}

TEST(nccl_reduces_over_one_rank_in_task_order, ON_CUDA)
{
    static const berth_kind kind = {"nccl", reduce_with_nccl, .collective = BERTH_ON};
    void *library = dlopen("libnccl.so.2", RTLD_NOW);
    if (!library)
        test_skip("NCCL is not installed");
    void *symbol = dlsym(library, "ncclAllReduce");
    EXPECT(symbol);
    memcpy((void *)&nccl_all_reduce, (void *)&symbol, sizeof symbol);

    berth_exec on = berth_exec_device(0);
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 5).data, *sum = new_array(rig, "sum");
    for (int round = 0; round < 3; round++) {
        ADD(rig, 1, BERTH_DEPS(berth_update(x)), .on = on, .cost.seconds = SLOW);
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .on = on,
                               BERTH_DEPS(berth_read(x), berth_write(sum))));
        ADD(rig, 0, BERTH_DEPS(berth_read(sum), berth_update(x)), .on = on);
    }
    EXPECT_VALUE(sum, 27);
    EXPECT_VALUE(x, 54);
}
