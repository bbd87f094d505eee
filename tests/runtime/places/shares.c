/* Which partition divides each datum of a task on a grid, and what it divides. */
#include "tests/runtime/places/roll.h"

static const berth_partition quarters = {.axis = {{BERTH_BLOCKED, 0}, {BERTH_BLOCKED, 1}}};
static const berth_partition columns = {.axis = {{BERTH_BLOCKED, 0}}};
static const berth_reach one_ring = {.halo = {1, 1}};

/* The member's quarter of a square, on a grid of two by two. */
static void expect_quarter(berth_share share, uint64_t member, uint64_t side)
{
    uint64_t half = side / 2, x = member % 2 * half, y = member / 2 * half;
    expect_range(share.axis[0], x, x + half);
    expect_range(share.axis[1], y, y + half);
}

static berth_dep read_square(struct rig *rig, uint64_t side)
{
    return berth_read(wrap_field(rig, MEMORY_PINNED, side, side, side).data);
}

TEST(a_halo_surrounds_the_share_of_the_composite_that_is_written, ON_COMPOSABLE)
{
    berth_exec grid = sheet_of(rig, 2, 2);
    struct field from = small_field(rig), to = new_field(rig, from.width, from.height);
    PASS(rig, .on = grid, .from = &from, .from_reach = &one_ring, .to = &to,
         .to_at = composite_over(rig, grid, &quarters), .to_reach = &own_share);
    EXPECT_FIELD(to);
}

TEST(a_tasks_partition_divides_two_axes_with_no_composite, ON_ANY)
{
    struct field fields[] = {small_field(rig), small_field(rig)};
    for (int step = 0; step < 4; step++)
        PASS(rig, .on = sheet_of(rig, 2, 2), .partition = &quarters, .from = &fields[step % 2],
             .from_reach = &one_ring, .to = &fields[1 - step % 2], .to_reach = &own_share);
    EXPECT_FIELD(fields[0]);
    EXPECT_FIELD(fields[1]);
}

TEST(only_a_quarter_and_its_halo_reach_each_device, ON_FOUR_DEVICES)
{
    struct field from = wrap_field(rig, MEMORY_PINNED, 32, 32, 32), to = new_field(rig, 32, 32);
    PASS(rig, .on = sheet_of(rig, 2, 2), .partition = &quarters, .from = &from,
         .from_reach = &one_ring, .to = &to, .to_reach = &own_share);
    EXPECT_FIELD(to);
    for (int device = 0; device < 4; device++)
        EXPECT_EQ(bytes_into(rig, device), sizeof(uint32_t) * 17 * 17);
}

TEST(other_data_follow_the_first_composite_wherever_it_stands, ON_COMPOSABLE)
{
    berth_exec grid = sheet_of(rig, 2, 2);
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .on = grid,
              BERTH_DEPS(read_square(rig, 6),
                         berth_at(read_square(rig, 8), composite_over(rig, grid, &quarters)),
                         berth_at(read_square(rig, 8), composite_over(rig, grid, &columns))));
    settle(rig);
    for (uint32_t i = 0; i < 4; i++) {
        expect_quarter(roll->answers[i].shares[0], i, 6);
        expect_quarter(roll->answers[i].member.share, i, 8);
    }
}

TEST(a_tasks_partition_is_copied_and_leaves_a_composite_its_own, ON_COMPOSABLE)
{
    berth_exec grid = sheet_of(rig, 2, 2);
    berth_partition partition = quarters;
    struct gate gate = gate_shut(rig);
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .on = grid, .partition = &partition,
              BERTH_DEPS(berth_at(read_square(rig, 8), composite_over(rig, grid, NULL)),
                         read_square(rig, 6), berth_read(gate.token)));
    partition = columns;
    gate_open(gate);
    settle(rig);
    for (uint64_t i = 0; i < 4; i++) {
        expect_range(roll->answers[i].shares[0].axis[1], 2 * i, 2 * i + 2);
        expect_quarter(roll->answers[i].shares[1], i, 6);
    }
}

TEST(a_datum_that_lacks_an_axis_of_the_partition_has_the_default, ON_ANY)
{
    struct roll *roll = new_roll(rig);
    CALL_ROLL(rig, roll, .on = sheet_of(rig, 2, 2), .partition = &quarters,
              BERTH_DEPS(berth_read(wrap_array(rig, MEMORY_PINNED, 0).data), read_square(rig, 6)));
    settle(rig);
    for (uint64_t i = 0; i < 4; i++) {
        expect_range(roll->answers[i].shares[0].axis[0], i * WORDS / 4, (i + 1) * WORDS / 4);
        expect_quarter(roll->answers[i].shares[1], i, 6);
    }
}

TEST(a_box_is_what_is_shared_out, ON_ANY)
{
    struct field field = small_field(rig);
    berth_box box = {2, {3, 5}, {6, 6}};
    berth_dep dep = berth_at(berth_within(berth_read(field.data), &box), HOST);
    struct roll *rows = new_roll(rig), *squares = new_roll(rig);
    CALL_ROLL(rig, rows, .on = row_of(rig, 3), BERTH_DEPS(dep));
    CALL_ROLL(rig, squares, .on = sheet_of(rig, 2, 2), .partition = &quarters, BERTH_DEPS(dep));
    settle(rig);
    for (uint64_t i = 0; i < 3; i++) {
        EXPECT(rows->answers[i].data == field.home.words + 5 * field.pitch + 3);
        expect_range(rows->answers[i].shares[0].axis[0], 0, 6);
        expect_range(rows->answers[i].shares[0].axis[1], 2 * i, 2 * i + 2);
    }
    for (uint32_t i = 0; i < 4; i++)
        expect_quarter(squares->answers[i].member.share, i, 6);
}

TEST(a_tasks_partition_must_make_sense_on_its_grid, ON_ANY)
{
    static const berth_partition no_tile = {.axis = {{BERTH_TILED}}};
    struct field field = small_field(rig);
    struct pass pass = {row_of(rig, 4), &field, .to_reach = &own_share, .partition = &quarters};
    EXPECT_ERROR(submit_pass(rig, pass), BERTH_ERROR_INVALID, "grid axis 1");
    pass.partition = &no_tile;
    EXPECT_ERROR(submit_pass(rig, pass), BERTH_ERROR_INVALID, "`tile`");
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 0);

    PASS(rig, .on = sheet_of(rig, 1, 1), .partition = &quarters, .to = &field,
         .to_reach = &own_share);
    EXPECT_FIELD(field);
}
