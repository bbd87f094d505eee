/* Programs that an order chosen only for its traffic would serve badly. */
#include "tests/runtime/lookahead/tiles.h"

enum {
    TILES = 32,
    MANY_TILES = 3 * TILES,
    RESULTS = 8,
    INPUTS = 320,
    STEPS = 20
};

static void sweep(struct rig *rig, berth_data **tiles, berth_group *group)
{
    for (size_t i = 0; i < TILES; i++)
        IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_update(tiles[i])), .cost.seconds = 1e-4,
             .group = group);
}

static uint64_t uploads_of_sweeps(struct rig *rig, bool with_a_stray)
{
    berth_data *tiles[MANY_TILES];
    rig_reset(rig, 0);
    RIG_START(rig, .device_budget = TILES * BYTES);
    wrap_tiles(rig, tiles, MANY_TILES, BYTES);
    for (int step = 0; step < STEPS; step++)
        for (size_t i = 1; i + 1 < MANY_TILES; i++)
            IDLE(rig, .on = FIRST_GPU, .cost.seconds = 2e-5,
                 BERTH_DEPS(berth_read(tiles[i - 1]), berth_read(tiles[i + 1]),
                            berth_update(tiles[i])));
    if (with_a_stray)
        IDLE(rig, .on = berth_exec_auto(), BERTH_DEPS(berth_write(new_array(rig, "stray"))));
    EXPECT_OK(berth_context_wait(rig->context));
    return rig_counters(rig).bytes_up / BYTES;
}

TEST(the_room_of_devices_that_have_little_to_do_is_not_counted_on, ON_H100X8)
{
    uint64_t alone = uploads_of_sweeps(rig, false);
    EXPECT_AT_MOST(uploads_of_sweeps(rig, true), alone + alone / 10);
}

TEST(a_wait_on_a_group_is_not_put_behind_later_steps, ON_H100X1)
{
    rig_reset(rig, 0);
    RIG_START(rig, 0);
    berth_data *tiles[TILES];
    berth_group *first = new_group(rig);
    wrap_tiles(rig, tiles, TILES, 2 * MIB);
    for (int step = 0; step < STEPS; step++)
        sweep(rig, tiles, step ? NULL : first);
    EXPECT_OK(berth_group_wait(first));
    EXPECT_AT_MOST(rig_counters(rig).tasks_on_device, STEPS * TILES / 4);
}

TEST(nor_is_a_wait_on_a_copy_of_an_early_value, ON_H100X1)
{
    rig_reset(rig, 0);
    RIG_START(rig, 0);
    berth_data *tiles[TILES], *snapshot = new_array_of(rig, "snapshot", 2 * MIB);
    wrap_tiles(rig, tiles, TILES, 2 * MIB);
    sweep(rig, tiles, NULL);
    EXPECT_OK(berth_data_copy_box(snapshot, NULL, tiles[TILES - 1], NULL, NULL));
    for (int step = 1; step < STEPS; step++)
        sweep(rig, tiles, NULL);
    EXPECT_OK(berth_data_wait(snapshot));
    EXPECT_AT_MOST(rig_counters(rig).tasks_on_device, STEPS * TILES / 4);
}

TEST(temporaries_that_feed_every_result_are_not_all_kept_alive, ON_H100X1)
{
    const uint64_t temporaries = 400;
    rig_reset(rig, 0);
    RIG_START(rig, 0);
    berth_data *results[RESULTS];
    wrap_tiles(rig, results, RESULTS, 4 * MIB);
    for (uint64_t nth = 0; nth < temporaries; nth++) {
        berth_data *temporary = new_array_of(rig, "temporary", 4 * MIB);
        IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_write(temporary)), .cost.seconds = 2e-6);
        for (size_t i = 0; i < RESULTS; i++)
            IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_read(temporary), berth_update(results[i])),
                 .cost.seconds = 2e-6);
        berth_data_destroy(temporary);
    }
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes / (4 * MIB), temporaries / 2);
}

TEST(a_ready_task_does_not_wait_for_the_inputs_of_all_that_are_held_up, ON_H100X1)
{
    rig_reset(rig, 0);
    RIG_START(rig, 0);
    berth_data *inputs[INPUTS], *own;
    wrap_tiles(rig, inputs, INPUTS, MIB);
    wrap_tiles(rig, &own, 1, MIB);
    fill_tile(rig, 0, "to open the device", MIB, 0);
    EXPECT_OK(berth_context_wait(rig->context));
    struct gate gate = gate_shut(rig);
    for (size_t i = 0; i < INPUTS; i++)
        IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_read(gate.token), berth_read(inputs[i])));
    pass_time(rig, 1e-4);
    IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_update(own)));
    EXPECT_OK(berth_data_wait(own));
    uint64_t uploads = rig_counters(rig).bytes_up / MIB;
    gate_open(gate);
    EXPECT_AT_MOST(uploads, INPUTS * 3 / 4);
}
