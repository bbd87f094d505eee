/* Whole programs whose data far outgrow the budget. */
#include "tests/runtime/lookahead/tiles.h"

#include <stdlib.h>

static enum memory_kind host_kind(size_t index)
{
    return index % 2 ? MEMORY_PINNED : MEMORY_PAGEABLE;
}

static void run_with_room_for_one_task(struct rig *rig, berth_exec on)
{
    enum {
        TILES = 20
    };
    RIG_START(rig, .device_budget = 3 * BYTES);
    struct tile tiles[TILES];
    for (uint32_t i = 0; i < TILES; i++)
        tiles[i] = wrap_tile(rig, host_kind(i), 2 * i + 1);
    unsigned short seed[3] = {3, 8, 1};
    uint64_t tasks = scaled(rig->backend & (ON_H100X1 | ON_CUDA) ? 2000 : 300);
    for (uint64_t task = 0; task < tasks;) {
        long sum = nrand48(seed) % TILES, left = nrand48(seed) % TILES;
        long right = nrand48(seed) % TILES;
        if (sum == left || sum == right || left == right)
            continue;
        accumulate(rig, on, &tiles[sum], tiles[left], tiles[right], 0);
        task++;
    }
    EXPECT_OK(berth_context_wait(rig->context));
    expect_tiles(tiles, TILES);
    EXPECT_AT_MOST(rig_counters(rig).bytes_up, 3 * tasks * BYTES);
    EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, 3 * BYTES);
}

TEST(tasks_that_each_need_the_whole_budget_do_not_evict_each_other_for_ever, ON_GPUS)
{
    run_with_room_for_one_task(rig, FIRST_GPU);
}

TEST(nor_do_they_when_berth_places_them, ON_GPUS | ON_SPLIT)
{
    run_with_room_for_one_task(rig, berth_exec_auto());
}

/* Some factors are wrapped and some made on the device, and all are destroyed while still in use.
 */
static void sum_products(struct rig *rig, double seconds)
{
    RIG_START(rig, .device_budget = 4 * BYTES);
    struct tile sum = wrap_tile(rig, MEMORY_PINNED, 1);
    for (uint32_t k = 1; k <= 12; k++) {
        struct tile left = wrap_tile(rig, host_kind(k), 1000 * k + 7);
        struct tile right = k % 3 ? wrap_tile(rig, MEMORY_PINNED, k * k)
                                  : fill_tile(rig, 0, "factor", BYTES, k * k);
        accumulate(rig, FIRST_GPU, &sum, left, right, seconds);
        if (k % 2) {
            berth_data_destroy(left.data);
            berth_data_destroy(right.data);
        }
    }
    EXPECT_VALUE(sum.data, sum.value);
    EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, 4 * BYTES);
    EXPECT_AT_LEAST(rig_counters(rig).evictions, 1);
}

TEST(a_block_is_not_reused_under_a_slow_kernel, ON_H100X1 | ON_H100X1_THREADED | ON_CUDA)
{
    for (uint64_t seed = 1; seed <= scaled(rig_is_stepped(rig) ? 100 : 5); seed++) {
        test_note("with seed %d", (int)seed);
        rig_reset(rig, seed);
        sum_products(rig, 1e-3);
    }
}

enum {
    SIDE = 8,
    MATRIX = SIDE * SIDE
};

/* The three matrices are four times the budget. */
static berth_counters multiply(struct rig *rig, enum memory_kind kind_of_result)
{
    const uint64_t budget = BYTES * MATRIX * 3 / 4;
    RIG_START(rig, .device_budget = budget);
    struct tile a[MATRIX], b[MATRIX], c[MATRIX];
    for (uint32_t i = 0; i < MATRIX; i++) {
        a[i] = wrap_tile(rig, MEMORY_PINNED, i + 1);
        b[i] = wrap_tile(rig, host_kind(i), 100 * i + 3);
        c[i] = wrap_tile(rig, kind_of_result, i);
    }
    for (size_t k = 0; k < SIDE; k++)
        for (size_t i = 0; i < SIDE; i++)
            for (size_t j = 0; j < SIDE; j++)
                accumulate(rig, FIRST_GPU, &c[i * SIDE + j], a[i * SIDE + k], b[k * SIDE + j], 0);
    EXPECT_OK(berth_context_wait(rig->context));
    berth_counters counters = rig_counters(rig);
    expect_tiles(c, MATRIX);
    EXPECT_AT_MOST(counters.peak_device_bytes, budget);
    EXPECT_AT_LEAST(counters.evictions, MATRIX);
    return counters;
}

TEST(a_product_of_four_times_the_budget_needs_no_change_to_the_program, ON_GPUS)
{
    EXPECT_AT_LEAST(multiply(rig, MEMORY_PINNED).bytes_down, MATRIX * BYTES);
}

TEST(the_factors_of_a_product_are_dropped_and_never_downloaded, ON_GPUS)
{
    berth_counters counters = multiply(rig, MEMORY_DEVICE);
    EXPECT_EQ(counters.bytes_down + counters.bytes_peer, 0);
}
