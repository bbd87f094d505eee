/* When copies are made, on the simulator's clock: ahead of need, and behind kernels. */
#include "tests/runtime/lookahead/tiles.h"

#define TILE_BYTES (2 * MIB)
#define COPY_SECONDS ((double)TILE_BYTES / 45e9)

enum {
    TILES = 24,
    STEPS = 100
};

static double seconds_to_wait(struct rig *rig)
{
    double start = berth_machine_now(rig->machine);
    EXPECT_OK(berth_context_wait(rig->context));
    return berth_machine_now(rig->machine) - start;
}

TEST(final_results_go_home_before_the_caller_waits, ON_STEPPED)
{
    struct array results[4];
    for (uint32_t i = 0; i < COUNT_OF(results); i++) {
        results[i] = wrap_array(rig, i % 2 ? MEMORY_PINNED : MEMORY_PAGEABLE, i);
        for (int step = 0; step < 3; step++)
            ADD(rig, 10, .on = FIRST_GPU, BERTH_DEPS(berth_update(results[i].data)),
                .cost.seconds = 1e-4);
    }
    /* Being read again does not make a result less final. */
    berth_data *rest = new_token(rig);
    for (int step = 0; step < STEPS; step++)
        IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_read(results[0].data), berth_update(rest)),
             .cost.seconds = 1e-3);
    pass_time(rig, STEPS * 1e-3 / 2);
    EXPECT_EQ(rig_counters(rig).bytes_down, COUNT_OF(results) * BYTES);

    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).bytes_down, COUNT_OF(results) * BYTES);
    for (uint32_t i = 0; i < COUNT_OF(results); i++)
        EXPECT_MEMORY(rig, results[i].memory, i + 30);
}

TEST(what_nobody_wants_at_home_is_not_sent_early, ON_STEPPED)
{
    struct memory memory = filled_memory(rig, MEMORY_PINNED, WORDS, 0);
    berth_data *unwanted[3] = {WRAP_MEMORY(rig, memory, .write_back = BERTH_OFF).data,
                               wrap_array(rig, MEMORY_PINNED, 0).data,
                               new_array(rig, "shape-only")};
    for (size_t i = 0; i < 3; i++)
        ADD(rig, 1, .on = FIRST_GPU, BERTH_DEPS(berth_write(unwanted[i])), .cost.seconds = 1e-3);
    berth_data *rest = new_token(rig);
    for (int step = 0; step < STEPS; step++)
        IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_read(unwanted[1]), berth_update(rest)),
             .cost.seconds = 1e-3);
    EXPECT_OK(berth_data_discard(unwanted[1]));
    pass_time(rig, 2 * STEPS * 1e-3);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).bytes_down, 0);
}

TEST(a_result_that_fails_late_is_not_sent_early, ON_STEADY_CLOCK)
{
    struct array result = wrap_array(rig, MEMORY_PINNED, 7);
    SUBMIT_LATE_FAILURE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_update(result.data)),
                        .cost.seconds = 1e-3);
    ADD(rig, 1, .on = FIRST_GPU, BERTH_DEPS(berth_update(result.data)));
    berth_data *rest = new_token(rig);
    ADD(rig, 0, .on = FIRST_GPU, BERTH_DEPS(berth_write(rest)), .cost.seconds = SLOW);
    EXPECT_OK(berth_data_wait(rest));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    EXPECT_MEMORY(rig, result.memory, 7);
}

/* Returns how often each tile went home. With `pause`, Berth never sees beyond the current step. */
static uint64_t trips_home(struct rig *rig, uint64_t window, double pause)
{
    RIG_START(rig, .window = window);
    struct tile tiles[4];
    for (uint32_t i = 0; i < COUNT_OF(tiles); i++)
        tiles[i] = wrap_tile(rig, MEMORY_PINNED, i + 1);
    for (int step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < COUNT_OF(tiles); i++)
            accumulate(rig, FIRST_GPU, &tiles[i], tiles[(i + 1) % COUNT_OF(tiles)],
                       tiles[(i + 2) % COUNT_OF(tiles)], 1e-4);
        if (pause > 0)
            pass_time(rig, pause);
    }
    EXPECT_OK(berth_context_wait(rig->context));
    expect_tiles(tiles, COUNT_OF(tiles));
    return rig_counters(rig).bytes_down / (COUNT_OF(tiles) * BYTES);
}

TEST(data_that_every_step_rewrites_go_home_once, ON_STEPPED)
{
    EXPECT_EQ(trips_home(rig, 0, 0), 1);
}

TEST(they_seldom_go_home_when_the_window_is_shorter_than_a_step, ON_STEPPED)
{
    EXPECT_AT_MOST(trips_home(rig, 3, 0), STEPS / 10);
}

TEST(they_seldom_go_home_when_the_caller_pauses_after_each_step, ON_STEPPED)
{
    EXPECT_AT_MOST(trips_home(rig, 0, 1e-3), STEPS / 10);
}

TEST(inputs_are_fetched_while_their_task_waits_for_another, ON_H100X1 | ON_PCIEX4)
{
    rig_reset(rig, 0);
    RIG_START(rig, 0);
    berth_data *tiles[3], *turn = new_token(rig);
    wrap_tiles(rig, tiles, 3, TILE_BYTES);
    IDLE(rig, .on = berth_exec_host(), BERTH_DEPS(berth_write(turn)), .cost.seconds = SLOW);
    IDLE(rig, .on = FIRST_GPU,
         BERTH_DEPS(berth_read(turn), berth_read(tiles[0]), berth_read(tiles[1]),
                    berth_write(tiles[2])));
    pass_time(rig, SLOW / 2);
    EXPECT_EQ(rig_counters(rig).bytes_up, 2 * TILE_BYTES);
}

/* Returns the bytes that are home when a result has long been ready, and uploads still go on. */
static uint64_t sent_among_uploads(struct rig *rig, double other_work)
{
    rig_reset(rig, 0);
    RIG_START(rig, 0);
    berth_data *result, *inputs[TILES];
    wrap_tiles(rig, &result, 1, TILE_BYTES);
    wrap_tiles(rig, inputs, TILES, 4 * TILE_BYTES);
    IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_write(new_token(rig))), .cost.seconds = other_work);
    IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_write(result)), .cost.seconds = COPY_SECONDS);
    for (size_t i = 0; i < TILES; i++)
        IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_read(inputs[i])), .cost.seconds = COPY_SECONDS);
    while (rig_counters(rig).bytes_up < TILES * 3 * TILE_BYTES)
        pass_time(rig, COPY_SECONDS);
    return rig_counters(rig).bytes_down;
}

TEST(results_yield_to_uploads_only_while_the_device_lacks_work, ON_H100X1)
{
    EXPECT_EQ(sent_among_uploads(rig, COPY_SECONDS), 0);
    EXPECT_EQ(sent_among_uploads(rig, SLOW), TILE_BYTES);
}

/* Each kernel lasts as long as three copies, and needs one up and one down. */
static void expect_copies_to_be_hidden(struct rig *rig, uint64_t budget, bool in_turn)
{
    const double kernel_seconds = 3 * COPY_SECONDS;
    rig_reset(rig, 0);
    RIG_START(rig, .device_budget = budget);
    berth_data *tiles[TILES], *turn = new_token(rig);
    wrap_tiles(rig, tiles, TILES, TILE_BYTES);
    double seconds = 0;
    /* The first round pays for streams and device memory. */
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < TILES; i++)
            EXPECT_OK(berth_lease_release(acquire(tiles[i], BERTH_UPDATE)));
        for (size_t i = 0; i < TILES; i++)
            IDLE(rig, .on = FIRST_GPU, .cost.seconds = kernel_seconds,
                 BERTH_DEPS(berth_update(tiles[i]),
                            in_turn ? berth_update(turn) : berth_read(turn)));
        seconds = seconds_to_wait(rig);
    }
    if (seconds > 1.2 * TILES * kernel_seconds)
        FAIL_TEST("%s kernels of %g s took %g s with their copies",
                  in_turn ? "dependent" : "independent", TILES * kernel_seconds, seconds);
}

TEST(copies_both_ways_hide_behind_kernels, ON_H100X1)
{
    expect_copies_to_be_hidden(rig, 0, true);
    expect_copies_to_be_hidden(rig, 0, false);
}

TEST(they_do_so_under_a_budget_too, ON_H100X1)
{
    expect_copies_to_be_hidden(rig, 8 * TILE_BYTES, true);
    expect_copies_to_be_hidden(rig, 8 * TILE_BYTES, false);
}
