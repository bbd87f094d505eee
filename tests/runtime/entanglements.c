/* Where features meet: failures, memory pressure, leases and callbacks, two at a time. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <sched.h>
#include <stdatomic.h>

TEST(a_box_rewritten_after_a_late_failure_spoils_no_reader, ON_GPUS)
{
    const berth_box half = {.rank = 1, .extent = {WORDS / 2}};
    berth_data *x = new_array(rig, "x");
    berth_data *y = new_array(rig, "y");
    ADD(rig, 5, BERTH_DEPS(berth_write(x)));
    SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_within(berth_write(x), &half)), .cost.seconds = SLOW);
    ADD(rig, 5, BERTH_DEPS(berth_within(berth_write(x), &half)));
    ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_write(y)));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    EXPECT_VALUE(y, 5);
}

TEST(a_late_failure_of_any_box_spoils_a_reader_of_all, ON_GPUS)
{
    for (uint64_t failing = 0; failing < 4; failing++) {
        berth_data *x = new_array(rig, "x");
        berth_data *y = new_array(rig, "y");
        for (uint64_t part = 0; part < 4; part++) {
            const berth_box box = {.rank = 1, .origin = {part * WORDS / 4}, .extent = {WORDS / 4}};
            EXPECT_OK(submit_job(rig, (struct job){.word = part == failing},
                                 BERTH_TASK(.kind = &job_kind_with_word, .cost.seconds = SLOW / 10,
                                            BERTH_DEPS(berth_within(berth_write(x), &box)))));
        }
        ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_write(y)));
        EXPECT_STATUS(berth_data_wait(y), BERTH_ERROR_TASK);
        EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    }
}

TEST(eviction_sends_no_failed_result_home, ON_H100X1 | ON_H100X1_THREADED | ON_CUDA)
{
    RIG_START(rig, .device_budget = BYTES);
    struct array x = wrap_array(rig, MEMORY_PINNED, 1);
    EXPECT_OK(submit_job(rig, (struct job){.operand = 7, .word = 42},
                         BERTH_TASK(BERTH_DEPS(berth_update(x.data)), .cost.seconds = SLOW)));
    ADD(rig, 1, BERTH_DEPS(berth_write(new_array(rig, "newcomer"))));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    EXPECT_MEMORY(rig, x.memory, 1);
}

TEST(a_task_that_fits_beside_a_lease_passes_one_that_does_not, ON_H100X1 | ON_H100X1_THREADED)
{
    RIG_START(rig, .device_budget = 6 * BYTES);
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(new_array_of(rig, "lent", 2 * BYTES), berth_place_device(0),
                                 BERTH_WRITE, &lease));
    berth_data *first = new_array_of(rig, "first", 2 * BYTES);
    berth_group *group = new_group(rig);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .cost.seconds = SLOW,
                           BERTH_DEPS(berth_write(first), berth_write(new_array(rig, "small")))));
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind,
                           BERTH_DEPS(berth_update(first),
                                      berth_write(new_array_of(rig, "second", 2 * BYTES)),
                                      berth_write(new_array_of(rig, "third", 2 * BYTES)))));
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .group = group,
                           BERTH_DEPS(berth_write(new_array(rig, "one")),
                                      berth_write(new_array_of(rig, "two", 2 * BYTES)))));
    EXPECT_OK(berth_group_wait(group));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_OK(berth_context_wait(rig->context));
}

TEST(a_refused_call_leaves_nothing_to_wait_for, ON_ALL)
{
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    berth_data *y = wrap_array(rig, MEMORY_PAGEABLE, 2).data;
    berth_lease *lease = acquire(x, BERTH_UPDATE);
    berth_task *task;
    EXPECT_STATUS(berth_data_wait(x), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(BERTH_BEGIN(rig->context, &task, .on = berth_exec_host(),
                              BERTH_DEPS(berth_read(x), berth_update(y))),
                  BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_VALUE(y, 2);
    EXPECT_OK(berth_lease_release(lease));
}

TEST(a_wait_needs_no_write_back_behind_a_lease_on_the_home, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    ADD(rig, 1, BERTH_DEPS(berth_update(x.data)));
    berth_lease *lease = acquire(x.data, BERTH_UPDATE);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_MEMORY(rig, x.memory, 2);
}

TEST(a_later_after_does_not_hold_back_earlier_tasks, ON_H100X1 | ON_CUDA)
{
    require_asynchronous_launches(rig);
    berth_stream streams[] = {caller_stream(rig, 0), caller_stream(rig, 0)};
    struct work slow = work_to_add(filled_memory(rig, MEMORY_DEVICE, WORDS, 0).words, 1, SLOW);
    struct work slower =
        work_to_add(filled_memory(rig, MEMORY_DEVICE, WORDS, 0).words, 1, VERY_SLOW);
    berth_group *group = new_group(rig);
    caller_launch(rig, streams[0], &slow);
    EXPECT_OK(berth_context_after(rig->context, streams[0]));
    EXPECT_OK(
        BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_host(), .group = group));
    caller_launch(rig, streams[1], &slower);
    EXPECT_OK(berth_context_after(rig->context, streams[1]));
    EXPECT_OK(berth_group_wait(group));
    EXPECT(caller_stream_is_busy(rig, streams[1]));
    caller_synchronize(rig, streams[1]);
}

static berth_data *with_callback(struct rig *rig, void (*release)(void *), void *user)
{
    berth_data *data;
    berth_data_desc desc = {.shape = BERTH_SHAPE(char, 8), .release = release, .user = user};
    EXPECT_OK(berth_data_define(rig->context, &desc, &data));
    return data;
}

static void destroy_datum(void *data)
{
    berth_data_destroy(data);
}

static void count_release(void *count)
{
    ++*(atomic_int *)count;
}

TEST(a_callback_may_destroy_data_as_the_context_goes, ON_ALL)
{
    atomic_int releases = 0;
    with_callback(rig, destroy_datum, with_callback(rig, count_release, &releases));
    with_callback(rig, destroy_datum, wrap_array(rig, MEMORY_PAGEABLE, 0).data);
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(releases, 1);
}

/* Counts once as it starts, and stays until someone else has counted too. */
static void linger(void *count)
{
    count_release(count);
    while (*(atomic_int *)count < 2)
        sched_yield();
}

TEST(a_slow_callback_holds_up_one_worker_only, ON_NONE)
{
    RIG_START(rig, .workers = 2);
    atomic_int count = 0;
    berth_data_destroy(with_callback(rig, linger, &count));
    while (count == 0)
        sched_yield();
    berth_group *group = new_group(rig);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .group = group));
    EXPECT_OK(berth_group_wait(group));
    count++;
    EXPECT_OK(rig_stop(rig));
}

TEST(a_forgotten_rank_is_refused, ON_NONE)
{
    berth_data *data;
    berth_shape rankless = {.element_size = 8, .extent = {8}};
    EXPECT_STATUS(berth_data_create(rig->context, rankless, &data), BERTH_ERROR_INVALID);
    berth_dep dep = berth_within(berth_write(new_array(rig, "x")), &(berth_box){.extent = {2}});
    EXPECT_STATUS(BERTH_SUBMIT(rig->context, .kind = &idle_kind, BERTH_DEPS(dep)),
                  BERTH_ERROR_INVALID);
}
