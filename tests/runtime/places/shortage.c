/* Composites and teams where memory is short, and a lease or a kernel is in the way. */
#include "tests/runtime/places/roll.h"

/* Each task finds room for its composite, by evicting the other's, but none for its scratch. */
static berth_lease *hold_up_two_tasks(struct rig *rig)
{
    RIG_START(rig, .device_budget = 2 * BLOCK);
    berth_place composite = composite_over(rig, row_of(rig, 2), NULL);
    berth_lease *lease;
    EXPECT_OK(berth_data_acquire(new_array_of(rig, "lent", BLOCK), DEVICE(0), BERTH_WRITE, &lease));
    for (uint64_t i = 0; i < 2; i++) {
        berth_data *data = new_array_of(rig, "spread", 2 * BLOCK - i * KIB);
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(0),
                               BERTH_DEPS(berth_at(berth_write(data), composite)),
                               .scratch_bytes = BLOCK));
    }
    return lease;
}

TEST(composites_behind_a_lease_are_a_deadlock, ON_PEERS)
{
    berth_lease *lease = hold_up_two_tasks(rig);
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(lease));
    settle(rig);
}

TEST(composites_behind_a_lease_come_to_rest, ON_PEERS)
{
    berth_lease *lease = hold_up_two_tasks(rig);
    berth_data *other = new_array(rig, "other");
    ADD(rig, 1, BERTH_DEPS(berth_write(other)), .on = berth_exec_device(3), .cost.seconds = SLOW);
    EXPECT_VALUE(other, 1);
    uint64_t allocations = rig_counters(rig).allocations;
    EXPECT_OK(berth_lease_release(lease));
    settle(rig);
    EXPECT_AT_MOST(allocations, 20);
}

/* The driver refuses before the budget does, as on any real GPU with the default budget. */
static void refused_behind_a_lease(struct rig *rig, berth_place place, uint64_t bytes)
{
    berth_device_info info;
    EXPECT_OK(berth_device_query(rig->machine, 0, &info));
    caller_allocate(rig, MEMORY_DEVICE, 0, WORDS_IN(info.memory_bytes - 96 * MIB));
    berth_lease *lease;
    EXPECT_OK(
        berth_data_acquire(new_array_of(rig, "lent", 64 * MIB), DEVICE(0), BERTH_WRITE, &lease));
    EXPECT_OK(
        BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(0),
                     BERTH_DEPS(berth_at(berth_write(new_array_of(rig, "x", bytes)), place))));
    berth_data *other = new_array(rig, "other");
    ADD(rig, 1, BERTH_DEPS(berth_write(other)), .on = berth_exec_device(3), .cost.seconds = SLOW);
    EXPECT_VALUE(other, 1);
    EXPECT_OK(berth_lease_release(lease));
    settle(rig);
}

TEST(refused_plain_memory_waits_for_room, ON_H100X8)
{
    refused_behind_a_lease(rig, DEVICE(0), 64 * MIB);
}

TEST(refused_composite_waits_for_room, ON_H100X8)
{
    refused_behind_a_lease(rig, composite_over(rig, row_of(rig, 2), NULL), 128 * MIB);
}

/* An eviction copies out what member 0 wrote, and then has to wait for another region. */
TEST(a_member_follows_an_eviction_that_is_half_done, ON_H100X8)
{
    RIG_START(rig, .device_budget = BLOCK + 64 * KIB);
    berth_exec pair = row_of(rig, 2);
    berth_place composite = composite_over(
        rig, GRID(rig, berth_exec_device(0), berth_exec_device(1), berth_exec_host()), NULL);
    struct field to = new_field(rig, ROW_WORDS, ROWS_IN(3 * BLOCK));
    struct field from = wrap_rows(rig, MEMORY_PINNED, 4 * ROW_BYTES);
    berth_box head = {2, {0, 0}, {ROW_WORDS, 1}}, tail = {2, {0, to.height - 1}, {ROW_WORDS, 1}};
    ADD(rig, 1, BERTH_DEPS(berth_within(berth_at(berth_write(to.data), composite), &tail)),
        .on = berth_exec_device(1), .cost.seconds = VERY_SLOW);
    berth_task *holder = hold_row(rig, &from, 3);
    CALL_ROLL(rig, new_roll(rig), .on = pair, .cost.seconds = SLOW,
              BERTH_DEPS(berth_within(berth_at(berth_write(to.data), composite), &head),
                         berth_reaching(berth_at(berth_read(from.data), HOST), &own_share)));
    berth_data *other = new_array(rig, "other");
    ADD(rig, 1, BERTH_DEPS(berth_write(other)), .on = berth_exec_device(3), .cost.seconds = 2e-3);
    EXPECT_OK(berth_data_wait(other));
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(0),
                           BERTH_DEPS(berth_write(new_array_of(rig, "hog", BLOCK)))));
    ADD(rig, 1, BERTH_DEPS(berth_write(other)), .on = berth_exec_device(3), .cost.seconds = 2e-3);
    EXPECT_OK(berth_data_wait(other));
    EXPECT_OK(berth_task_end(holder, BERTH_OK));
    settle(rig);
}
