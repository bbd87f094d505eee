/* Memory that the driver refuses, for a neighbour or for its holes, and tasks that cannot fit. */
#include "tests/runtime/lookahead/tiles.h"

enum {
    ROOM = 8,
    TILES = 16
};

/* A real driver's pools grow in large steps. */
static uint64_t tile_bytes(const struct rig *rig)
{
    return rig_is_real(rig) ? 64 * MIB : 2 * MIB;
}

static uint64_t free_bytes(struct rig *rig)
{
    size_t available, total;
    caller_enter(rig, 0);
    EXPECT_CU(rig, MemGetInfo, &available, &total);
    caller_leave(rig);
    return available;
}

/* A context on the first device alone, which has loaded its kernels and holds no data. */
static void start_alone(struct rig *rig, uint64_t budget)
{
    rig_claim_whole_gpu(rig);
    static const int first = 0;
    RIG_START(rig, .devices = &first, .device_count = 1, .device_budget = budget);
    struct tile tile = fill_tile(rig, 0, "first", BYTES, 1);
    expect_on_first_gpu(rig, &tile, 1);
    berth_data_destroy(tile.data);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_OK(berth_context_trim(rig->context));
}

/* Another allocator takes all of the device but so many bytes. */
static berth_buffer neighbour_leaves(struct rig *rig, uint64_t bytes)
{
    berth_resource *plain;
    berth_buffer taken;
    EXPECT_OK(berth_resource_create_device(rig->machine, 0, &plain));
    EXPECT_OK(berth_buffer_create(plain, free_bytes(rig) - bytes, 1, &taken));
    berth_resource_release(plain);
    return taken;
}

static void fill_tiles(struct rig *rig, struct tile *tiles, uint32_t from, uint32_t to)
{
    for (uint32_t i = from; i < to; i++)
        tiles[i] = fill_tile(rig, 0, "tile", tile_bytes(rig), 1U << i);
}

static void outlast_a_neighbour(struct rig *rig, uint64_t budget, uint32_t tiles_before_it)
{
    start_alone(rig, budget);
    struct tile tiles[TILES];
    fill_tiles(rig, tiles, 0, tiles_before_it);
    EXPECT_OK(berth_context_wait(rig->context));
    berth_buffer taken = neighbour_leaves(rig, (ROOM - tiles_before_it) * tile_bytes(rig));
    fill_tiles(rig, tiles, tiles_before_it, TILES);
    for (int round = 0; round < 2; round++)
        expect_on_first_gpu(rig, tiles, TILES);
    EXPECT_AT_LEAST(rig_counters(rig).evictions, TILES - ROOM);
    EXPECT_OK(berth_buffer_destroy(&taken));
}

TEST(a_neighbour_that_came_first_leaves_less_room, ON_GPUS)
{
    outlast_a_neighbour(rig, 0, 0);
}

TEST(a_neighbour_may_take_what_the_budget_promised, ON_GPUS)
{
    outlast_a_neighbour(rig, 2 * tile_bytes(rig) * TILES, ROOM / 2);
}

TEST(a_neighbour_may_come_while_tasks_are_pending, ON_STEPPED)
{
    start_alone(rig, 0);
    struct tile tiles[TILES];
    berth_data *in_turn = new_token(rig);
    for (uint32_t i = 0; i < TILES; i++) {
        tiles[i] = (struct tile){new_array_of(rig, "tile", tile_bytes(rig)), 1U << i};
        IDLE(rig, .on = berth_exec_host(), BERTH_DEPS(berth_update(in_turn)), .cost.seconds = 1e-3);
        ADD(rig, tiles[i].value, .on = FIRST_GPU,
            BERTH_DEPS(berth_write(tiles[i].data), berth_update(in_turn)));
    }
    pass_time(rig, 3.5e-3);
    berth_buffer taken = neighbour_leaves(rig, tile_bytes(rig));
    expect_on_first_gpu(rig, tiles, TILES);
    EXPECT_OK(berth_buffer_destroy(&taken));
    if (rig_counters(rig).evictions == 0)
        FAIL_TEST("all memory was taken before the neighbour came, though no task was ready");
}

TEST(the_room_of_a_neighbour_that_has_left_is_used_again, ON_STEPPED)
{
    start_alone(rig, 0);
    struct tile tiles[TILES];
    berth_buffer taken = neighbour_leaves(rig, ROOM * tile_bytes(rig));
    fill_tiles(rig, tiles, 0, TILES);
    expect_on_first_gpu(rig, tiles, TILES);
    EXPECT_OK(berth_buffer_destroy(&taken));

    /* A refusal is remembered for a while. */
    for (int round = 0; round < 16; round++)
        expect_on_first_gpu(rig, tiles, TILES);
    uint64_t evictions = rig_counters(rig).evictions;
    expect_on_first_gpu(rig, tiles, TILES);
    EXPECT_EQ(rig_counters(rig).evictions, evictions);
}

#define HEAP (200 * MIB)
#define SMALL (2 * MIB)

enum {
    ROUNDS = 11
};

/* Each temporary is too large for the holes of those before it, so the small data end up strewn
 * over the heap. Temporaries come from another allocator, which has no cache to reuse. */
static berth_buffer strew_small_data(struct rig *rig, struct tile *small, bool kept)
{
    berth_buffer taken = neighbour_leaves(rig, HEAP), temporaries[ROUNDS];
    EXPECT_OK(berth_sim_fragment_device(rig->machine, 0));
    for (uint32_t i = 0; i < ROUNDS; i++) {
        EXPECT_OK(berth_buffer_create(taken.resource, (i + 2) * SMALL, 1, &temporaries[i]));
        small[i] = fill_tile(rig, 0, "long-lived", SMALL, i + 1);
        void *address;
        if (kept)
            EXPECT_OK(berth_data_keep(small[i].data, berth_place_device(0), &address));
        EXPECT_OK(berth_context_wait(rig->context));
    }
    for (size_t i = 0; i < ROUNDS; i++)
        EXPECT_OK(berth_buffer_destroy(&temporaries[i]));
    return taken;
}

TEST(small_data_strewn_over_the_heap_make_way_for_a_large_datum, ON_STEPPED)
{
    start_alone(rig, HEAP);
    struct tile small[ROUNDS];
    berth_buffer taken = strew_small_data(rig, small, false);
    EXPECT_OK(try_to_overwrite(rig, new_array_of(rig, "large", HEAP / 10 * 6)));
    EXPECT_AT_LEAST(rig_counters(rig).evictions, 1);
    expect_on_first_gpu(rig, small, ROUNDS);
    EXPECT_OK(berth_buffer_destroy(&taken));
}

TEST(where_they_are_kept_the_error_names_them_and_the_largest_hole, ON_H100X1)
{
    start_alone(rig, HEAP);
    struct tile small[ROUNDS];
    berth_buffer taken = strew_small_data(rig, small, true);
    EXPECT_ERROR(try_to_overwrite(rig, new_array_of(rig, "large", HEAP / 10 * 6)),
                 BERTH_ERROR_OUT_OF_MEMORY, "125829120", "long-lived", "largest");
    expect_on_first_gpu(rig, small, ROUNDS);
    EXPECT_OK(berth_buffer_destroy(&taken));
}

TEST(growing_temporaries_among_small_data_leave_room_for_a_large_datum, ON_STEPPED | ON_CUDA)
{
    start_alone(rig, HEAP);
    berth_buffer taken = neighbour_leaves(rig, rig_is_real(rig) ? 2 * HEAP : HEAP);
    if (rig_is_simulated(rig))
        EXPECT_OK(berth_sim_fragment_device(rig->machine, 0));
    struct tile small[2 * ROUNDS];
    for (uint32_t i = 0; i < COUNT_OF(small); i++) {
        berth_data *temporary = new_array_of(rig, "temporary", (i + 2) * SMALL);
        EXPECT_OK(try_to_overwrite(rig, temporary));
        small[i] = fill_tile(rig, 0, "long-lived", SMALL, i + 1);
        EXPECT_OK(berth_context_wait(rig->context));
        berth_data_destroy(temporary);
    }
    EXPECT_OK(try_to_overwrite(rig, new_array_of(rig, "large", HEAP / 10 * 6)));
    expect_tiles(small, COUNT_OF(small));
    EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, HEAP);
    EXPECT_OK(berth_buffer_destroy(&taken));
}

static berth_data *keep_on_first_gpu(struct rig *rig, const char *name, uint64_t bytes)
{
    void *address;
    berth_data *data = new_array_of(rig, name, bytes);
    EXPECT_OK(berth_data_keep(data, berth_place_device(0), &address));
    return data;
}

TEST(a_task_that_is_crowded_out_is_told_the_bytes_and_the_largest_holders, ON_GPUS)
{
    RIG_START(rig, .device_budget = 8 * MIB);
    for (int i = 0; i < 16; i++)
        keep_on_first_gpu(rig, "crumb", 32 * KIB);
    berth_data *weights = keep_on_first_gpu(rig, "weights", 4 * MIB);
    keep_on_first_gpu(rig, "table", MIB + 512 * KIB);
    berth_data *output = new_array_of(rig, "output", 3 * MIB);
    EXPECT_ERROR(try_to_overwrite(rig, output), BERTH_ERROR_OUT_OF_MEMORY, "3145728", "2097152",
                 "weights", "4194304", "table");

    EXPECT_OK(berth_data_let_go(weights, berth_place_device(0)));
    EXPECT_OK(try_to_overwrite(rig, output));
}

TEST(it_fails_without_waiting_for_other_tasks_or_evicting_their_data, ON_STEPPED)
{
    RIG_START(rig, .device_budget = 8 * MIB);
    keep_on_first_gpu(rig, "weights", 6 * MIB);
    struct tile tiles[] = {fill_tile(rig, 0, "idle", BYTES, 1),
                           fill_tile(rig, 0, "busy", BYTES, 2)};
    IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_read(tiles[1].data)), .cost.seconds = VERY_SLOW);
    pass_time(rig, 1e-3);
    double start = berth_machine_now(rig->machine);
    EXPECT_STATUS(try_to_overwrite(rig, new_array_of(rig, "output", 3 * MIB)),
                  BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT(berth_machine_now(rig->machine) - start < VERY_SLOW / 10);
    EXPECT_EQ(rig_counters(rig).evictions, 0);
    expect_tiles(tiles, COUNT_OF(tiles));
}

TEST(a_task_that_a_neighbour_crowds_out_is_told_what_is_left, ON_STEPPED)
{
    start_alone(rig, 0);
    keep_on_first_gpu(rig, "weights", 4 * MIB);
    berth_buffer taken = neighbour_leaves(rig, 6 * MIB);
    berth_data *output = new_array_of(rig, "output", 16 * MIB);
    EXPECT_ERROR(try_to_overwrite(rig, output), BERTH_ERROR_OUT_OF_MEMORY, "16777216", "6291456",
                 "weights");
    EXPECT_OK(berth_buffer_destroy(&taken));
    EXPECT_OK(try_to_overwrite(rig, output));
}
