/* Reductions amid failures, cancellations and a lack of memory. */
#include "tests/fixtures/heap_spy.h"
#include "tests/fixtures/setback.h"
#include "tests/runtime/reductions/totals.h"

TEST(a_failed_contributor_spoils_the_result_until_it_is_discarded, ON_EVERY_MACHINE)
{
    berth_data *total = summed(wrap_array(rig, MEMORY_PAGEABLE, 5).data);
    for (unsigned nth = 0; nth < 2 * ((unsigned)rig->devices + 1); nth++) {
        add_from_everywhere(rig, total);
        if (nth % 2)
            SUBMIT_LATE_FAILURE(rig, .on = nth_exec(rig, nth / 2), BERTH_DEPS(berth_reduce(total)));
        else
            SUBMIT_FAILURE(rig, .on = nth_exec(rig, nth / 2), BERTH_DEPS(berth_reduce(total)));
        add_from_everywhere(rig, total);
        EXPECT_ERROR(berth_data_wait(total), BERTH_ERROR_TASK, "\"job\"");
        EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);

        add_from_everywhere(rig, total);
        EXPECT_STATUS(berth_data_wait(total), BERTH_ERROR_TASK);
        EXPECT_OK(berth_data_discard(total));
        uint32_t count = add_from_everywhere(rig, total);
        EXPECT_VALUE(total, count);
    }
}

TEST(a_groups_failure_or_cancellation_spoils_the_result_and_stays_its_own, ON_ALL)
{
    berth_data *totals[] = {summed(new_array(rig, "failed")), summed(new_array(rig, "cancelled"))};
    berth_group *groups[] = {new_group(rig), new_group(rig)};
    struct gate gate = gate_shut(rig);
    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_reduce(totals[0])), .group = groups[0]);
    ADD(rig, 1, BERTH_DEPS(berth_reduce(totals[1]), berth_read(gate.token)), .group = groups[1]);
    EXPECT_OK(berth_group_cancel(groups[1]));
    gate_open(gate);
    EXPECT_STATUS(berth_group_wait(groups[0]), BERTH_ERROR_TASK);
    EXPECT_STATUS(berth_data_wait(totals[0]), BERTH_ERROR_TASK);
    EXPECT_STATUS(berth_data_wait(totals[1]), BERTH_ERROR_CANCELLED);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).tasks_skipped, 1);
}

static berth_status succeed(berth_task *task)
{
    return berth_task_data(task, 0) ? BERTH_OK : BERTH_ERROR_INVALID;
}

static berth_status refuse_to_combine(berth_task *task)
{
    return berth_task_fail(task, "will not combine");
}

TEST(a_failed_combiner_is_reported, ON_ALL)
{
    berth_data *total = new_array(rig, "total");
    berth_reducer reducer = {"sulk", .identity_cpu = succeed, .combine_cpu = refuse_to_combine};
    EXPECT_OK(berth_data_set_reducer(total, &reducer));
    add_from_everywhere(rig, total);
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "sulk", "total",
                 "will not combine");
    EXPECT_STATUS(berth_data_wait(total), BERTH_ERROR_TASK);
}

TEST(a_copy_behind_the_callers_own_lease_is_an_error_not_a_hang, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES);
    berth_data *total = summed(new_array(rig, "total"));
    berth_lease *lease;
    berth_task *task;
    EXPECT_OK(
        berth_data_acquire(new_array(rig, "hog"), berth_place_device(0), BERTH_WRITE, &lease));
    ADD(rig, 4, .on = berth_exec_device(0), BERTH_DEPS(berth_reduce(total)));
    EXPECT_STATUS(BERTH_BEGIN(rig->context, &task, .on = berth_exec_device(0),
                              BERTH_DEPS(berth_reduce(total))),
                  BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_data_wait(total), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_VALUE(total, 4);
}

TEST(a_device_fault_amid_a_reduction_leaves_nothing_behind, ON_SIM)
{
    berth_data *total = summed(new_array(rig, "total"));
    struct gate gate = gate_shut(rig);
    for (unsigned nth = 0; nth < 60; nth++)
        ADD(rig, 1, .on = nth_exec(rig, nth),
            BERTH_DEPS(berth_reduce(total), berth_read(gate.token)));
    EXPECT_OK(berth_sim_fault_device(rig->machine, 0));
    berth_lease_release(gate.lease);
    EXPECT_STATUS(berth_data_wait(total), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
}

/* Whatever fails, a result that is not spoiled is the sum of what was accepted. */
static void reduce_despite_a_failure(struct rig *rig, struct array total, berth_data *other)
{
    uint32_t sum = 5;
    if (berth_data_reduce_by(total.data, BERTH_REDUCE_SUM, BERTH_UINT32) != BERTH_OK)
        return;
    for (unsigned nth = 0; nth < 12; nth++) {
        berth_status status = SUBMIT_ADD(rig, nth, .on = nth_exec(rig, nth),
                                         BERTH_DEPS(berth_reduce(total.data), berth_reduce(other)));
        sum += status == BERTH_OK ? nth : 0;
    }
    berth_status status = berth_data_unwrap(total.data);
    if (status == BERTH_OK)
        EXPECT_MEMORY(rig, total.memory, sum);
    else
        EXPECT_STATUS(status, BERTH_ERROR_OUT_OF_MEMORY);
}

TEST(any_allocation_may_fail, ON_H100X1 | ON_MIXEDX3)
{
    for (enum setback setback = OF_HEAP; setback <= OF_DRIVER_MEMORY; setback++) {
        uint64_t nth = 0;
        for (bool failed = true; failed;) {
            test_note("allocation %u of the %s", (unsigned)++nth,
                      setback == OF_HEAP ? "heap" : "driver");
            rig_reset(rig, nth);
            RIG_START(rig, .streams = 2, .workers = 2);
            struct array total = wrap_array(rig, MEMORY_PINNED, 5);
            berth_data *other = summed(new_array(rig, "other"));
            setback_arm(rig, setback, nth);
            reduce_despite_a_failure(rig, total, other);
            failed = !setback_is_pending(rig);
            setback_arm(rig, setback, 0);
            berth_status status = rig_stop(rig);
            EXPECT(status == BERTH_OK || status == BERTH_ERROR_OUT_OF_MEMORY);
        }
        EXPECT_AT_LEAST(nth, 5);
    }
}

TEST(a_steady_run_of_reductions_does_not_allocate, ON_H100X1)
{
    berth_data *total = summed(new_array(rig, "total"));
    berth_data *count = wrap_array(rig, MEMORY_DEVICE, 0).data;
    uint64_t allocations = 0;
    for (int round = 0; round < 300; round++) {
        if (round == 200)
            allocations = heap_use().allocations;
        for (int nth = 0; nth < 3; nth++)
            ADD(rig, 1, BERTH_DEPS(berth_reduce(total), berth_commute(count)));
        EXPECT_OK(berth_context_wait(rig->context));
    }
    EXPECT_EQ(heap_use().allocations, allocations);
    EXPECT_VALUE(total, 900);
}
