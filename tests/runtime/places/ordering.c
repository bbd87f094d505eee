/* When the members of a task on a grid start. The tests that tell this by time use virtual time,
 * in which one member's input takes a second and everything else next to nothing. */
#include "tests/runtime/places/roll.h"

enum {
    MEMBERS = 8,
    ROWS_EACH = 4
};

/* The members that wait for the slow one, when all read at a place what it updates there. */
static uint32_t held_up_by(struct rig *rig, uint32_t slow, berth_place at, const berth_reach *reach)
{
    struct field field = wrap_field(rig, MEMORY_PINNED, 16, MEMBERS * ROWS_EACH, 16);
    berth_exec grid = row_of(rig, MEMBERS);
    PASS(rig, .on = grid, .to = &field, .to_at = at, .to_reach = &own_share);
    settle(rig);

    double start = berth_machine_now(rig->machine);
    berth_range rows = {slow * ROWS_EACH, (slow + 1) * ROWS_EACH, 1, 1};
    add_to_rows(rig, &field, member_of(grid, slow), at, rows, 1);
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .on = grid,
              BERTH_DEPS(berth_reaching(berth_at(berth_read(field.data), at), reach)));
    settle(rig);
    EXPECT_EQ(roll_present(roll), 0xff);
    EXPECT_FIELD(field);
    return roll_later_than(roll, start + 0.5);
}

static berth_place across_members(struct rig *rig)
{
    return composite_over(rig, row_of(rig, MEMBERS), NULL);
}

TEST(a_member_starts_when_its_own_share_is_ready, ON_H100X8)
{
    keep_steady_time(rig);
    EXPECT_EQ(held_up_by(rig, 3, berth_place_affine(), &own_share), 0x08);
    EXPECT_EQ(held_up_by(rig, 3, across_members(rig), &own_share), 0x08);
}

TEST(a_member_with_a_halo_waits_only_for_its_neighbours, ON_H100X8)
{
    keep_steady_time(rig);
    EXPECT_EQ(held_up_by(rig, 3, across_members(rig), &one_row), 0x1c);
    EXPECT_EQ(held_up_by(rig, 0, across_members(rig), &one_row), 0x03);
    EXPECT_EQ(held_up_by(rig, 7, berth_place_affine(), &one_row), 0xc0);
}

TEST(a_halo_that_is_wider_than_a_share_reaches_further, ON_H100X8)
{
    keep_steady_time(rig);
    berth_place at = across_members(rig);
    EXPECT_EQ(held_up_by(rig, 3, at, &(berth_reach){.halo = {0, ROWS_EACH}}), 0x1c);
    EXPECT_EQ(held_up_by(rig, 3, at, &(berth_reach){.halo = {0, ROWS_EACH + 1}}), 0x3e);
    EXPECT_EQ(held_up_by(rig, 0, at, &(berth_reach){{UINT64_MAX, UINT64_MAX}, 3}), 0xff);
    EXPECT_EQ(held_up_by(rig, 7, at, &(berth_reach){.halo = {0, UINT64_MAX}}), 0xff);
}

TEST(a_periodic_halo_makes_neighbours_of_the_ends, ON_H100X8)
{
    keep_steady_time(rig);
    static const berth_reach ring = {{0, 1}, .periodic = 2}, other_axis = {{1, 1}, .periodic = 1};
    EXPECT_EQ(held_up_by(rig, 0, across_members(rig), &ring), 0x83);
    EXPECT_EQ(held_up_by(rig, 7, berth_place_affine(), &ring), 0xc1);
    EXPECT_EQ(held_up_by(rig, 0, across_members(rig), &other_axis), 0x03);
}

TEST(a_member_with_no_reach_waits_for_all, ON_H100X8)
{
    keep_steady_time(rig);
    EXPECT_EQ(held_up_by(rig, 3, across_members(rig), NULL), 0xff);
    EXPECT_EQ(held_up_by(rig, 3, berth_place_affine(), NULL), 0xff);
}

/* Device 1 has room for the field only once the caller's lease ends. */
TEST(a_member_does_not_wait_for_another_that_has_no_room, ON_FOUR_DEVICES)
{
    RIG_START(rig, .device_budget = 64 * KIB);
    struct field field = small_field(rig);
    berth_data *results = new_array(rig, "results");
    berth_lease *hog;
    EXPECT_OK(berth_data_acquire(new_array_of(rig, "hog", 64 * KIB), DEVICE(1), BERTH_WRITE, &hog));
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .on = row_of(rig, 4),
              BERTH_DEPS(berth_read(field.data), berth_reaching(berth_write(results), &own_share)));
    berth_task *task;
    berth_box of_last_member = {1, {WORDS - 1}, {1}};
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = berth_exec_host(),
                          BERTH_DEPS(berth_within(berth_read(results), &of_last_member))));
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    EXPECT_EQ(roll->answers[3].calls, 1);
    EXPECT_EQ(roll->answers[1].calls, 0);
    EXPECT_OK(berth_lease_release(hog));
    settle(rig);
    EXPECT_EQ(roll_present(roll), 0xf);
}

TEST(a_member_does_not_wait_for_anothers_eviction, ON_H100X8 | ON_PCIEX4)
{
    keep_steady_time(rig);
    /* Device 1 has room for the field only once a slow task has finished. */
    RIG_START(rig, .device_budget = 64 * KIB);
    struct field field = small_field(rig);
    berth_group *group = new_group(rig);
    ADD(rig, 0, BERTH_DEPS(berth_write(new_array_of(rig, "hog", 64 * KIB))),
        .on = berth_exec_device(1), .cost.seconds = 1, .group = group);
    EXPECT_STATUS(berth_group_wait_for(group, 0.1), BERTH_NOT_READY);
    double start = berth_machine_now(rig->machine);
    const struct roll *roll = read_everywhere(rig, &field, row_of(rig, 4), berth_place_affine());
    EXPECT_EQ(roll_later_than(roll, start + 0.5), 0x2);
}

static void expect_members_to_overlap(struct rig *rig, struct pass pass)
{
    struct field field = small_field(rig);
    pass.to = &field;
    pass.group = new_group(rig);
    pass.seconds = 1;
    for (int round = 0; round < 2; round++) {
        EXPECT_OK(submit_pass(rig, pass));
        uint64_t taken = milliseconds_to_finish(rig, pass.group);
        EXPECT_AT_LEAST(taken, 999);
        EXPECT_AT_MOST(taken, 1100);
    }
    EXPECT_FIELD(field);
}

TEST(members_that_keep_to_their_shares_overlap, ON_H100X8 | ON_PCIEX4)
{
    keep_steady_time(rig);
    expect_members_to_overlap(rig, (struct pass){row_of(rig, 4), .to_reach = &own_share});
}

TEST(members_that_write_together_overlap, ON_H100X8)
{
    keep_steady_time(rig);
    static const berth_partition dealt = {.axis[0] = {BERTH_CYCLIC}};
    berth_exec grid = row_of(rig, MEMBERS);
    const berth_place places[] = {across_members(rig), composite_over(rig, grid, &dealt), DEVICE(2),
                                  HOST};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        test_note("at place %zu", i);
        expect_members_to_overlap(rig, (struct pass){grid, .to_at = places[i]});
    }
}

TEST(members_on_the_host_overlap_those_on_a_device, ON_H100X1)
{
    keep_steady_time(rig);
    berth_exec grid = GRID(rig, berth_exec_host(), berth_exec_device(0), berth_exec_host());
    expect_members_to_overlap(rig, (struct pass){grid, .to_at = HOST});
}

TEST(members_that_are_all_the_host_overlap, ON_H100X1)
{
    keep_steady_time(rig);
    berth_exec grid = GRID(rig, berth_exec_host(), berth_exec_host(), berth_exec_host());
    expect_members_to_overlap(rig, (struct pass){.on = grid});
}

TEST(members_that_write_together_are_ordered_as_a_whole, ON_H100X8)
{
    keep_steady_time(rig);
    struct field field = small_field(rig);
    berth_group *group = new_group(rig);
    for (int round = 0; round < 3; round++)
        PASS(rig, .on = row_of(rig, MEMBERS), .to = &field, .to_at = across_members(rig),
             .group = group, .seconds = 1);
    uint64_t taken = milliseconds_to_finish(rig, group);
    EXPECT_AT_LEAST(taken, 2999);
    EXPECT_AT_MOST(taken, 3100);
    EXPECT_FIELD(field);
}

/* One member falls behind before each step, so that a missing wait gives a wrong value. */
static void relax(struct rig *rig, berth_exec grid, berth_place at, const berth_reach *reach)
{
    struct field fields[] = {small_field(rig), small_field(rig)};
    for (uint32_t step = 0; step < 4; step++) {
        const struct field *from = &fields[step % 2], *to = &fields[1 - step % 2];
        berth_range rows = {7 * step, 7 * step + 10, 1, 1};
        add_to_rows(rig, from, member_of(grid, step), at, rows, SLOW / 10);
        PASS(rig, .on = grid, .from = from, .from_at = at, .from_reach = reach, .to = to,
             .to_at = at, .to_reach = &own_share);
    }
    EXPECT_FIELD(fields[0]);
    EXPECT_FIELD(fields[1]);
}

TEST(a_stencil_is_right_with_a_slow_member_under_any_partition, ON_COMPOSABLE)
{
    static const berth_reach reaches[] = {
        {{0, 1}, 0}, {{1, 1}, 0}, {{2, 3}, 3}, {{1, 20}, 2}, {{30, 1}, 1}};
    static const berth_partition partitions[] = {
        {.axis = {{BERTH_WHOLE}}},
        {.axis = {{BERTH_BLOCKED, 0}, {BERTH_BLOCKED, 1}}},
        {.axis = {{BERTH_BLOCKED, 1}}},
        {.axis = {{BERTH_CYCLIC, 1}, {BERTH_TILED, 0, 3}}},
    };
    berth_exec grid = sheet_of(rig, 2, 2);
    for (size_t p = 0; p < COUNT_OF(partitions); p++)
        for (size_t r = 0; r < COUNT_OF(reaches); r++) {
            test_note("with partition %zu and reach %zu", p, r);
            relax(rig, grid, composite_over(rig, grid, &partitions[p]), &reaches[r]);
        }
}

TEST(a_periodic_stencil_is_right_with_a_slow_member_in_separate_memories, ON_EVERY_MACHINE)
{
    relax(rig, row_of(rig, 4), berth_place_affine(), &(berth_reach){{1, 2}, .periodic = 3});
}

TEST(a_grid_fits_through_a_window_of_one, ON_COMPOSABLE)
{
    RIG_START(rig, .window = 1);
    berth_exec grid = row_of(rig, 4);
    struct field field = small_field(rig);
    for (int round = 0; round < 3; round++) {
        PASS(rig, .on = grid, .to = &field, .to_reach = &own_share);
        PASS(rig, .on = grid, .to = &field, .to_at = composite_over(rig, grid, NULL));
        read_everywhere(rig, &field, grid, berth_place_deferred());
    }
    EXPECT_FIELD(field);
}

TEST(try_submit_takes_all_the_members_or_none, ON_ANY)
{
    RIG_START(rig, .window = 10);
    struct field field = small_field(rig);
    berth_lease *lease = acquire(field.data, BERTH_READ);
    struct pass pass = {row_of(rig, 4), &field, .to_reach = &own_share,
                        .submit = berth_task_try_submit};
    uint64_t accepted = 0;
    berth_status status;
    while ((status = submit_pass(rig, pass)) == BERTH_OK)
        EXPECT_AT_MOST(++accepted, 3);
    EXPECT_STATUS(status, BERTH_NOT_READY);
    EXPECT_AT_LEAST(accepted, 2);
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 4 * accepted);

    EXPECT_OK(berth_lease_release(lease));
    settle(rig);
    EXPECT_OK(submit_pass(rig, pass));
    EXPECT_FIELD(field);
}
