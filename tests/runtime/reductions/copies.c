/* Private copies: how many there are, where, and the routes that they take. */
#include "tests/runtime/reductions/totals.h"

#include <sched.h>
#include <stdatomic.h>

static void add_on_each_device(struct rig *rig, berth_data *total, int rounds)
{
    for (int nth = 0; nth < rounds * rig->devices; nth++)
        ADD(rig, 1, .on = berth_exec_device(nth % rig->devices), BERTH_DEPS(berth_reduce(total)));
}

/* Returns the counters once a total has been gathered on some device. */
static berth_counters gather(struct rig *rig)
{
    berth_data *total = summed(new_array(rig, "total"));
    add_on_each_device(rig, total, 5);
    EXPECT_OK(berth_context_wait(rig->context));
    berth_counters counters = rig_counters(rig);
    EXPECT_VALUE(total, 5 * (uint32_t)rig->devices);
    return counters;
}

TEST(peers_merge_along_a_tree, ON_PEERS)
{
    berth_counters counters = gather(rig);
    EXPECT_EQ(counters.bytes_peer, 7 * BYTES);
    EXPECT_EQ(counters.bytes_up + counters.bytes_down, 0);
    for (int to = 0; to < rig->devices; to++) {
        uint64_t received = 0;
        for (int from = 0; from < rig->devices; from++)
            received += rig_link_bytes(rig, berth_place_device(from), berth_place_device(to));
        EXPECT_AT_MOST(received, 3 * BYTES);
    }
}

TEST(copies_are_staged_without_peer_access, ON_NO_PEERS)
{
    berth_counters counters = gather(rig);
    EXPECT_EQ(counters.bytes_peer, 0);
    EXPECT_EQ(counters.bytes_down, 3 * BYTES);
    EXPECT_EQ(counters.bytes_up, 3 * BYTES);
}

TEST(a_one_way_link_is_used_and_only_the_rest_is_staged, ON_MIXEDX3)
{
    berth_counters counters = gather(rig);
    EXPECT_EQ(counters.bytes_peer, BYTES);
    EXPECT_EQ(counters.bytes_down, BYTES);
}

TEST(the_result_is_gathered_where_the_earlier_value_is, ON_H100X8)
{
    berth_data *total = summed(new_array(rig, "total"));
    ADD(rig, 100, .on = berth_exec_device(5), BERTH_DEPS(berth_write(total)));
    add_on_each_device(rig, total, 1);
    ADD(rig, 1, .on = berth_exec_device(5), BERTH_DEPS(berth_update(total)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).bytes_peer, 7 * BYTES);
    EXPECT_VALUE(total, 109);
}

TEST(contributors_go_where_their_inputs_are, ON_H100X8 | ON_PCIEX4)
{
    berth_data *total = summed(new_array(rig, "total"));
    ADD(rig, 0, .on = berth_exec_device(0), BERTH_DEPS(berth_write(total)));
    for (int device = rig->devices; device--;) {
        berth_data *input = new_array_of(rig, "input", 4 * MIB);
        ADD(rig, 2, .on = berth_exec_device(device), BERTH_DEPS(berth_write(input)));
        EXPECT_OK(berth_data_wait(input));
        ADD(rig, 0, BERTH_DEPS(berth_read(input), berth_reduce(total)));
    }
    EXPECT_OK(berth_context_wait(rig->context));
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.bytes_peer + counters.bytes_up, ((uint64_t)rig->devices - 1) * BYTES);
    EXPECT_VALUE(total, 2 * (uint32_t)rig->devices);
}

enum {
    PARTNERS = 3
};

static atomic_uint arrived;

/* Returns only once all the partners are in their bodies. */
static berth_status meet(berth_task *task)
{
    for (arrived++; arrived < PARTNERS;)
        sched_yield();
    return job_on_cpu(task);
}

TEST(workers_contribute_at_the_same_time, ON_NONE)
{
    static const berth_kind kind = {.name = "meet", .cpu = meet};
    RIG_START(rig, .workers = PARTNERS);
    berth_data *total = summed(new_array(rig, "total"));
    for (int nth = 0; nth < PARTNERS; nth++)
        ADD(rig, 1, .kind = &kind, BERTH_DEPS(berth_reduce(total)));
    EXPECT_VALUE(total, PARTNERS);
}

TEST(a_slow_contributor_does_not_hold_up_its_device, ON_STEADY_CLOCK)
{
    berth_data *total = summed(new_array(rig, "total"));
    /* Loading a kernel may wait for the device, so that is done first. */
    ADD(rig, 0, .on = berth_exec_device(0), BERTH_DEPS(berth_reduce(total)));
    EXPECT_VALUE(total, 0);
    berth_group *slow = new_group(rig);
    berth_group *quick = new_group(rig);
    ADD(rig, 1, .on = berth_exec_device(0), BERTH_DEPS(berth_reduce(total)),
        .cost.seconds = VERY_SLOW, .group = slow);
    ADD(rig, 1, .on = berth_exec_device(0), BERTH_DEPS(berth_reduce(total)), .group = quick);
    EXPECT_OK(berth_group_wait(quick));
    EXPECT_STATUS(berth_group_test(slow), BERTH_NOT_READY);
    EXPECT_VALUE(total, 2);
}

TEST(copies_are_few_however_many_tasks_are_ready, ON_GPUS)
{
    RIG_START(rig, .streams = 2);
    berth_data *total = summed(new_array(rig, "total"));
    berth_data *seen = new_array(rig, "seen");
    struct gate gate = gate_shut(rig);
    ADD(rig, 0, .on = berth_exec_device(0), BERTH_DEPS(berth_write(total), berth_read(gate.token)));
    berth_group *first = new_group(rig);
    for (int round = 0; round < 30; round++) {
        for (int nth = 0; nth < 10; nth++)
            ADD(rig, 1, .on = berth_exec_device(0), BERTH_DEPS(berth_reduce(total)),
                .group = round ? NULL : first);
        ADD(rig, 0, .on = berth_exec_device(0), BERTH_DEPS(berth_read(total), berth_write(seen)));
    }
    EXPECT_OK(berth_group_wait(first));
    EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, 2 * BYTES);
    gate_open(gate);
    EXPECT_VALUE(seen, 300);
}

TEST(copies_keep_to_the_budget_and_are_evicted, ON_EVERY_GPU)
{
    RIG_START(rig, .device_budget = 2 * BYTES);
    enum {
        TOTALS = 6
    };
    berth_data *totals[TOTALS];
    for (size_t which = 0; which < TOTALS; which++)
        totals[which] = summed(new_array(rig, "total"));
    berth_data *term = wrap_array(rig, MEMORY_PINNED, 2).data;
    for (int round = 0; round < 3; round++) {
        berth_group *group = new_group(rig);
        for (unsigned nth = 0; nth < TOTALS * (unsigned)rig->devices; nth++)
            ADD(rig, 0, .on = berth_exec_device((int)(nth / TOTALS)), .group = group,
                BERTH_DEPS(berth_read(term), berth_reduce(totals[nth % TOTALS])));
        EXPECT_OK(berth_group_wait(group));
    }
    EXPECT_AT_LEAST(rig_counters(rig).evictions, 1);
    for (size_t which = 0; which < TOTALS; which++)
        EXPECT_VALUE(totals[which], 6 * (uint32_t)rig->devices);
    EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, 2 * BYTES);
}

TEST(the_host_merges_what_fits_a_device_only_once, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES);
    berth_data *total = summed(wrap_array(rig, MEMORY_PAGEABLE, 5).data);
    add_on_each_device(rig, total, 3);
    EXPECT_VALUE(total, 5 + 3 * (uint32_t)rig->devices);
}

TEST(the_host_merges_what_kept_data_leave_no_room_for, ON_GPUS)
{
    RIG_START(rig, .device_budget = 2 * BYTES);
    void *address;
    EXPECT_OK(berth_data_keep(new_array(rig, "kept"), berth_place_device(0), &address));
    berth_data *total = summed(wrap_array(rig, MEMORY_PAGEABLE, 5).data);
    add_on_each_device(rig, total, 3);
    EXPECT_VALUE(total, 5 + 3 * (uint32_t)rig->devices);
}

TEST(a_lease_that_finds_no_room_leaves_the_datum_to_start_from_the_identity, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES);
    void *address;
    berth_lease *lease;
    EXPECT_OK(berth_data_keep(new_array(rig, "kept"), berth_place_device(0), &address));
    berth_data *total = summed(new_array(rig, "total"));
    EXPECT_STATUS(berth_data_acquire(total, berth_place_device(0), BERTH_WRITE, &lease),
                  BERTH_ERROR_OUT_OF_MEMORY);
    ADD(rig, 3, .on = berth_exec_host(), BERTH_DEPS(berth_reduce(total)));
    EXPECT_VALUE(total, 3);
}

TEST(a_copy_that_can_never_fit_is_refused_at_once, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES / 2);
    /* The datum itself is on the device already, and outside the budget. */
    berth_data *total = summed(wrap_array(rig, MEMORY_DEVICE, 5).data);
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, .on = berth_exec_device(0), BERTH_DEPS(berth_reduce(total))),
                 BERTH_ERROR_OUT_OF_MEMORY, "never fit");
    EXPECT_VALUE(total, 5);
}
