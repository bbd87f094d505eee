/* Groups: a wait, a cancellation and an error of their own. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

static const berth_kind left_kind = JOB_KIND("left", .status_word = BERTH_DEFAULT);
static const berth_kind right_kind = JOB_KIND("right", .status_word = BERTH_ON);

TEST(an_empty_group_is_finished, ON_ALL)
{
    berth_group *group = new_group(rig);
    EXPECT_OK(berth_group_test(group));
    EXPECT_OK(berth_group_wait_for(group, 0));
    EXPECT_OK(berth_group_cancel(group));
    EXPECT_OK(berth_group_wait(group));
}

TEST(a_group_waits_for_its_own_tasks_alone, ON_ALL)
{
    struct gate gate = gate_shut(rig);
    berth_group *held = new_group(rig);
    berth_group *unhindered = new_group(rig);
    struct array x = wrap_array(rig, MEMORY_PINNED, 1);
    ADD(rig, 0, BERTH_DEPS(berth_read(gate.token)), .group = held);
    ADD(rig, 2, BERTH_DEPS(berth_at(berth_update(x.data), berth_place_host())), .group = unhindered,
        .cost.seconds = SLOW);

    EXPECT_OK(berth_group_wait(unhindered));
    EXPECT_MEMORY(rig, x.memory, 3);
    EXPECT_STATUS(berth_group_test(held), BERTH_NOT_READY);
    gate_open(gate);
    EXPECT_OK(berth_group_wait(held));
    EXPECT_OK(berth_group_test(held));
}

TEST(testing_a_group_over_and_over_sees_it_finish, ON_ALL)
{
    berth_group *group = new_group(rig);
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 0);
    for (int i = 0; i < 10; i++)
        ADD(rig, 1, BERTH_DEPS(berth_update(x.data)), .group = group,
            .on = i % 2 ? berth_exec_host() : berth_exec_auto());
    berth_status status = BERTH_NOT_READY;
    while (status == BERTH_NOT_READY)
        status = berth_group_test(group);
    EXPECT_OK(status);
    EXPECT_MEMORY(rig, x.memory, 10);
}

TEST(a_timed_wait_gives_up_after_its_time, ON_STEADY_CLOCK | ON_NONE)
{
    require_asynchronous_launches(rig);
    berth_group *group = new_group(rig);
    ADD(rig, 0, .group = group, .cost.seconds = VERY_SLOW);
    double start = berth_machine_now(rig->machine);
    EXPECT_STATUS(berth_group_wait_for(group, 0.01), BERTH_NOT_READY);
    EXPECT(berth_machine_now(rig->machine) >= start + 0.01);
    EXPECT_OK(berth_group_wait_for(group, 1e9));
    EXPECT(berth_machine_now(rig->machine) >= start + 0.9 * VERY_SLOW);
}

TEST(each_group_reports_its_own_failure_once, ON_ALL)
{
    berth_group *left = new_group(rig);
    berth_group *right = new_group(rig);
    berth_group *sound = new_group(rig);
    SUBMIT_FAILURE(rig, .kind = &left_kind, .group = left);
    SUBMIT_LATE_FAILURE(rig, .kind = &right_kind, .group = right);
    ADD(rig, 0, .group = sound);

    EXPECT_OK(berth_group_wait(sound));
    EXPECT_ERROR(berth_group_wait(right), BERTH_ERROR_TASK, "right");
    EXPECT_ERROR(berth_group_wait(left), BERTH_ERROR_TASK, "left");
    EXPECT_OK(berth_group_wait(left));
    EXPECT_OK(berth_context_wait(rig->context));
}

TEST(a_group_reports_why_its_task_was_skipped, ON_ALL)
{
    berth_group *group = new_group(rig);
    berth_data *x = new_array(rig, "x");
    SUBMIT_FAILURE(rig, .kind = &left_kind, BERTH_DEPS(berth_write(x)));
    ADD(rig, 0, BERTH_DEPS(berth_read(x)), .group = group);
    EXPECT_ERROR(berth_group_wait(group), BERTH_ERROR_TASK, "left");
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "left");
}

TEST(a_destroyed_group_leaves_its_failure_to_the_context, ON_ALL)
{
    struct gate gate = gate_shut(rig);
    berth_group *group = new_group(rig);
    berth_data *x = new_array(rig, "x");
    ADD(rig, 4, BERTH_DEPS(berth_read(gate.token), berth_write(x)), .group = group);
    SUBMIT_FAILURE(rig, .kind = &left_kind, BERTH_DEPS(berth_read(gate.token)), .group = group);
    berth_group_destroy(group);
    gate_open(gate);
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "left");
    EXPECT_VALUE(x, 4);
}

TEST(cancelling_skips_what_has_not_started_and_nothing_else, ON_ALL)
{
    struct gate gate = gate_shut(rig);
    berth_group *group = new_group(rig);
    struct array before = wrap_array(rig, MEMORY_PAGEABLE, 0);
    struct array during = wrap_array(rig, MEMORY_PAGEABLE, 0);
    struct array after = wrap_array(rig, MEMORY_PAGEABLE, 0);
    struct array outside = wrap_array(rig, MEMORY_PAGEABLE, 0);
    ADD(rig, 1, BERTH_DEPS(berth_update(before.data)), .group = group);
    EXPECT_OK(berth_data_wait(before.data));

    ADD(rig, 1, BERTH_DEPS(berth_update(during.data), berth_read(gate.token)), .group = group);
    ADD(rig, 1, BERTH_DEPS(berth_update(outside.data), berth_read(gate.token)));
    EXPECT_OK(berth_group_cancel(group));
    ADD(rig, 1, BERTH_DEPS(berth_update(after.data), berth_read(gate.token)), .group = group);
    gate_open(gate);

    EXPECT_STATUS(berth_group_wait(group), BERTH_ERROR_CANCELLED);
    EXPECT_STATUS(berth_data_wait(during.data), BERTH_ERROR_CANCELLED);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).tasks_skipped, 1);
    EXPECT_MEMORY(rig, before.memory, 1);
    EXPECT_MEMORY(rig, during.memory, 0);
    EXPECT_MEMORY(rig, after.memory, 1);
    EXPECT_MEMORY(rig, outside.memory, 1);
}
