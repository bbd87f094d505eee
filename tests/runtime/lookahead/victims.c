/* What is evicted, and where it goes. */
#include "tests/runtime/lookahead/tiles.h"

#include <stdatomic.h>

enum {
    ROOM = 16,
    TILES = 24
};

/* Evicting the least recently used tile would miss every time. */
TEST(the_tile_that_is_needed_last_is_evicted_first, ON_STEPPED)
{
    const uint64_t rounds = 20;
    RIG_START(rig, .device_budget = ROOM * BYTES);
    struct tile tiles[ROOM + 1];
    for (uint32_t i = 0; i < COUNT_OF(tiles); i++)
        tiles[i] = wrap_tile(rig, MEMORY_PINNED, i);
    berth_data *in_turn = new_token(rig);
    for (uint64_t i = 0; i < rounds * COUNT_OF(tiles); i++)
        IDLE(rig, .on = FIRST_GPU, .cost.seconds = 1e-4,
             BERTH_DEPS(berth_read(tiles[i % COUNT_OF(tiles)].data), berth_update(in_turn)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_AT_MOST(rig_counters(rig).bytes_up / BYTES, COUNT_OF(tiles) + 2 * rounds);
}

static atomic_uint_least64_t host_bytes;

static berth_status count_host_bytes(void *state, void *address, uint64_t bytes)
{
    (void)state;
    (void)address;
    host_bytes += bytes;
    return BERTH_OK;
}

static void ignore_free(void *state, void *address, uint64_t bytes)
{
    (void)state;
    (void)address;
    (void)bytes;
}

static berth_resource *counted(berth_resource *upstream)
{
    berth_hooks_desc hooks = {upstream, .on_allocate = count_host_bytes, .on_free = ignore_free};
    berth_resource *resource;
    EXPECT_OK(berth_resource_create_hooked(&hooks, &resource));
    return resource;
}

static void start_counting_host_bytes(struct rig *rig)
{
    static const int first = 0;
    berth_resource *pinned, *pageable;
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_host(), &pinned));
    EXPECT_OK(berth_resource_pageable(rig->machine, &pageable));
    berth_resource *both[] = {counted(pinned), counted(pageable)};
    RIG_START(rig, .devices = &first, .device_count = 1, .device_budget = ROOM * BYTES,
              .resources = both, .resource_count = 2);
    berth_resource_release(both[0]);
    berth_resource_release(both[1]);
    host_bytes = 0;
}

static void fill_tiles(struct rig *rig, int device, struct tile *tiles, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        tiles[i] = fill_tile(rig, device, "tile", BYTES, 1000 * count + i);
    EXPECT_OK(berth_context_wait(rig->context));
}

TEST(shape_only_data_get_host_memory_only_when_they_are_evicted, ON_GPUS)
{
    start_counting_host_bytes(rig);
    struct tile tiles[ROOM + 2];
    fill_tiles(rig, 0, tiles, ROOM);
    EXPECT_EQ(host_bytes, 0);
    EXPECT_EQ(rig_counters(rig).bytes_down, 0);

    fill_tiles(rig, 0, tiles + ROOM, 2);
    EXPECT_EQ(host_bytes, 2 * BYTES);
    EXPECT_EQ(rig_counters(rig).bytes_down, 2 * BYTES);
    expect_tiles(tiles, COUNT_OF(tiles));
}

TEST(discarded_and_destroyed_data_are_not_written_back, ON_GPUS)
{
    start_counting_host_bytes(rig);
    struct tile tiles[ROOM];
    fill_tiles(rig, 0, tiles, ROOM);
    for (size_t i = 0; i < ROOM; i += 2) {
        berth_data_destroy(tiles[i].data);
        EXPECT_OK(berth_data_discard(tiles[i + 1].data));
    }
    fill_tiles(rig, 0, tiles, ROOM);
    EXPECT_EQ(host_bytes, 0);
    EXPECT_EQ(rig_counters(rig).bytes_down, 0);
}

TEST(a_value_is_written_back_once_however_often_it_is_evicted, ON_GPUS)
{
    const uint64_t rounds = 4;
    start_counting_host_bytes(rig);
    struct tile tiles[TILES];
    fill_tiles(rig, 0, tiles, TILES);
    for (uint64_t round = 0; round < rounds; round++)
        expect_on_first_gpu(rig, tiles, TILES);
    EXPECT_AT_LEAST(rig_counters(rig).evictions, rounds * (TILES - ROOM));
    EXPECT_AT_MOST(rig_counters(rig).bytes_down / BYTES, TILES + rounds);
}

/* Overfills the first device, beside a second that holds so many tiles of its own. */
static berth_counters spill_beside_a_device(struct rig *rig, uint32_t its_own)
{
    static const int pair[] = {0, 1};
    RIG_START(rig, .devices = pair, .device_count = 2, .device_budget = ROOM * BYTES);
    struct tile others[ROOM], tiles[TILES];
    fill_tiles(rig, 1, others, its_own);
    fill_tiles(rig, 0, tiles, TILES);
    berth_counters spilled = rig_counters(rig);
    expect_on_first_gpu(rig, tiles, TILES);
    expect_tiles(others, its_own);
    EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, ROOM * BYTES);
    return spilled;
}

TEST(a_dirty_copy_moves_to_a_linked_peer_that_has_room, ON_PEERS)
{
    berth_counters spilled = spill_beside_a_device(rig, 1);
    EXPECT_EQ(spilled.bytes_peer, (TILES - ROOM) * BYTES);
    EXPECT_EQ(spilled.bytes_down, 0);
}

TEST(a_peer_that_is_full_loses_nothing_to_a_spill, ON_PEERS)
{
    berth_counters spilled = spill_beside_a_device(rig, ROOM);
    EXPECT_EQ(spilled.bytes_peer, 0);
    EXPECT_EQ(spilled.bytes_down, (TILES - ROOM) * BYTES);
    EXPECT_EQ(spilled.evictions, TILES - ROOM);
}

TEST(nothing_is_spilled_to_a_device_without_peer_access, ON_NO_PEERS)
{
    berth_counters spilled = spill_beside_a_device(rig, 1);
    EXPECT_EQ(spilled.bytes_down, (TILES - ROOM) * BYTES);
    EXPECT_EQ(spilled.device_bytes, (ROOM + 1) * BYTES);
    EXPECT_EQ(rig_counters(rig).bytes_peer, 0);
}

TEST(spills_between_unlike_or_split_devices_keep_their_values, ON_MIXEDX3 | ON_SPLIT)
{
    berth_counters spilled = spill_beside_a_device(rig, ROOM - 3);
    EXPECT_AT_LEAST(spilled.evictions, TILES - ROOM);
}

TEST(a_peer_takes_back_the_room_that_it_lent, ON_PEERS | ON_SPLIT)
{
    static const int pair[] = {0, 1};
    RIG_START(rig, .devices = pair, .device_count = 2, .device_budget = ROOM * BYTES);
    struct tile tiles[TILES], others[TILES];
    fill_tiles(rig, 1, others, 1);
    fill_tiles(rig, 0, tiles, TILES);
    fill_tiles(rig, 1, others + 1, TILES - 1);
    expect_on_first_gpu(rig, tiles, TILES);
    expect_on_first_gpu(rig, others, TILES);
    EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, ROOM * BYTES);
}

TEST(two_devices_that_each_need_all_their_room_do_not_trade_a_value_for_ever, ON_PEERS)
{
    static const int pair[] = {0, 1};
    RIG_START(rig, .devices = pair, .device_count = 2, .device_budget = ROOM * BYTES);
    struct tile tiles[2];
    for (int device = 0; device < 2; device++)
        fill_tiles(rig, device, &tiles[device], 1);
    for (int device = 0; device < 2; device++)
        ADD(rig, 0, .on = berth_exec_device(device), .scratch_bytes = ROOM * BYTES);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_AT_MOST(rig_counters(rig).bytes_peer, 2 * BYTES);
    expect_tiles(tiles, 2);
}

TEST(trimming_amid_eviction_frees_the_caches_and_loses_no_value, ON_GPUS)
{
    RIG_START(rig, .device_budget = ROOM * BYTES);
    struct tile tiles[TILES];
    for (uint32_t i = 0; i < TILES; i++)
        tiles[i] = fill_tile(rig, 0, "tile", BYTES, i + 2);
    for (size_t i = 0; i < 100; i++) {
        accumulate(rig, FIRST_GPU, &tiles[i % TILES], tiles[(i + 1) % TILES],
                   tiles[(i + 7) % TILES], 1e-4);
        if (i % 20 == 0)
            EXPECT_OK(berth_context_trim(rig->context));
    }
    expect_tiles(tiles, TILES);
    for (size_t i = 0; i < TILES; i++)
        berth_data_destroy(tiles[i].data);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_AT_LEAST(rig_counters(rig).device_bytes, BYTES);
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_EQ(rig_counters(rig).device_bytes, 0);
}

TEST(a_copy_that_a_long_kernel_is_writing_holds_up_no_other_task, ON_H100X1)
{
    rig_reset(rig, 0);
    RIG_START(rig, .device_budget = 16 * MIB);
    enum {
        COUNT = 41
    };
    berth_data *tiles[COUNT];
    wrap_tiles(rig, tiles, COUNT, MIB);
    IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_update(tiles[0])), .cost.seconds = VERY_SLOW);
    pass_time(rig, 1e-3);
    double start = berth_machine_now(rig->machine);
    berth_group *quick = new_group(rig);
    for (size_t i = 1; i < COUNT; i++)
        IDLE(rig, .on = FIRST_GPU, BERTH_DEPS(berth_update(tiles[i])), .group = quick);
    EXPECT_OK(berth_group_wait(quick));
    EXPECT(berth_machine_now(rig->machine) - start < VERY_SLOW / 10);
}
