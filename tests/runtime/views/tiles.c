/* How a datum is cut, and what its tiles take and move. */
#include "tests/runtime/views/sheet.h"

static void expect_edges(const berth_tiling *tiling, const uint64_t *edges, uint64_t count)
{
    EXPECT_EQ(berth_tiling_count(tiling), count);
    for (uint64_t index = 0; index < count; index++) {
        berth_box box;
        EXPECT_OK(berth_tiling_box(tiling, index, &box));
        EXPECT_EQ(box.origin[0], edges[index]);
        EXPECT_EQ(box.extent[0], edges[index + 1] - edges[index]);
    }
}

TEST(an_axis_is_cut_by_extent_by_count_or_by_a_list, ON_NONE)
{
    struct sheet sheet = sheet_new(rig, SHAPE_ONLY, 10, 6);
    expect_edges(SPLIT(&sheet, .axis = {{.extent = 4}}), (uint64_t[]){0, 4, 8, 10}, 3);
    expect_edges(SPLIT(&sheet, .axis = {{.extent = UINT64_MAX}}), (uint64_t[]){0, 10}, 1);
    expect_edges(SPLIT(&sheet, .axis = {{.count = 4}}), (uint64_t[]){0, 3, 6, 8, 10}, 4);
    expect_edges(SPLIT(&sheet, .axis = {{.count = 2, .extents = (uint64_t[]){9, 1}}}),
                 (uint64_t[]){0, 9, 10}, 2);

    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}, {.count = 3}});
    EXPECT_EQ(berth_tiling_count_along(tiles, 1), 3);
    EXPECT_EQ(berth_tiling_count_along(tiles, 2), 0);
    EXPECT(berth_tiling_tile_at(tiles, 1, 2) == berth_tiling_tile(tiles, 5));
    EXPECT(!berth_tiling_tile_at(tiles, 2, 0) && !berth_tiling_tile_at(tiles, 0, 3));
    EXPECT(!berth_tiling_tile(tiles, 6) && !berth_tiling_tile_at(NULL, 0, 0));
}

TEST(a_held_tile_does_not_hold_up_the_others, ON_ALL)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PAGEABLE, 16, 16);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}, {.count = 2}});
    berth_lease *lease = acquire(berth_tiling_tile(tiles, 0), BERTH_READ);
    for (uint64_t tile = 0; tile < 4; tile++)
        MIX(nth_exec(rig, tile), tile_of(&sheet, tiles, tile, BERTH_UPDATE));
    for (uint64_t tile = 1; tile < 4; tile++)
        EXPECT_PART(tile_of(&sheet, tiles, tile, BERTH_READ));
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_SHEET(&sheet);
}

TEST(a_split_matrix_runs_out_of_core, ON_GPUS)
{
    const uint64_t tile_bytes = 16 * KIB;
    const enum memory_kind kinds[] = {MEMORY_PINNED, MEMORY_PAGEABLE, SHAPE_ONLY};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        RIG_START(rig, .device_budget = 4 * tile_bytes);
        struct sheet sheet = sheet_new(rig, kinds[kind], 384, 384);
        berth_tiling *tiles = SPLIT(&sheet, .axis = {{.extent = 64}, {.extent = 64}});
        for (uint64_t tile = 0; tile < 36; tile++)
            MIX(nth_exec(rig, 0), tile_of(&sheet, tiles, tile, BERTH_WRITE));
        for (uint64_t tile = 0; tile < 36; tile++)
            MIX(nth_exec(rig, 0), tile_of(&sheet, tiles, tile, BERTH_UPDATE),
                tile_of(&sheet, tiles, (tile + 7) % 36, BERTH_READ));
        berth_tiling_destroy(tiles);
        EXPECT_SHEET(&sheet);
        EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, 4 * tile_bytes);
    }
}

TEST(each_device_holds_and_moves_only_its_tile, ON_GPUS | ON_SPLIT)
{
    uint64_t devices = (uint64_t)rig->devices;
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 64 * (uint32_t)devices, 64);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = devices}});
    for (uint64_t tile = 0; tile < devices; tile++)
        MIX(nth_exec(rig, tile), tile_of(&sheet, tiles, tile, BERTH_UPDATE));
    EXPECT_OK(berth_data_wait(sheet.data));
    EXPECT_HOME(&sheet);
    EXPECT_EQ(rig_counters(rig).peak_device_bytes, 16 * KIB);
    EXPECT_EQ(rig_counters(rig).bytes_up, devices * 16 * KIB);
    EXPECT_EQ(bytes_moved(rig), 2 * devices * 16 * KIB);
}

TEST(tiles_of_host_memory_are_used_in_place, ON_ALL)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PAGEABLE, 30, 30);
    berth_tiling *rows = SPLIT(&sheet, .axis = {{.count = 3, .halo = 2}});
    berth_tiling *columns = SPLIT(&sheet, .axis = {{0}, {.count = 3}});
    for (uint64_t tile = 0; tile < 3; tile++) {
        MIX(berth_exec_host(), with_halo(tile_of(&sheet, rows, tile, BERTH_UPDATE), 2, 0));
        MIX(berth_exec_host(), tile_of(&sheet, columns, tile, BERTH_UPDATE));
        MIX(berth_exec_host(), whole(&sheet, BERTH_UPDATE));
    }
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_HOME(&sheet);
    EXPECT_EQ(bytes_moved(rig), 0);
}

TEST(only_what_has_changed_passes_between_parent_and_tiles, ON_GPUS)
{
    const berth_exec device = berth_exec_device(0);
    struct sheet sheet = sheet_new(rig, SHAPE_ONLY, 64, 64);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}, {.count = 2}});
    MIX(device, whole(&sheet, BERTH_WRITE));
    MIX(device, tile_of(&sheet, tiles, 1, BERTH_UPDATE));
    for (int round = 0; round < 3; round++) {
        MIX(device, whole(&sheet, BERTH_READ));
        MIX(device, tile_of(&sheet, tiles, 1, BERTH_READ));
    }
    /* Neither what is about to be overwritten nor a wait needs a value. */
    MIX(device, tile_of(&sheet, tiles, 2, BERTH_WRITE));
    EXPECT_OK(berth_data_wait(sheet.data));
    MIX(device, whole(&sheet, BERTH_WRITE));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).bytes_local, 2 * (4 * KIB));
    EXPECT_EQ(bytes_moved(rig), 2 * (4 * KIB));
    EXPECT_SHEET(&sheet);
}

TEST(a_value_passes_straight_from_rows_to_columns_and_back,
     ON_H100X1 | ON_PEERS | ON_CUDA | ON_SPLIT)
{
    const uint64_t bytes = 64 * KIB;
    struct sheet sheet = sheet_new(rig, SHAPE_ONLY, 128, 128);
    berth_tiling *const ways[] = {SPLIT(&sheet, .axis = {{.count = 4}}),
                                  SPLIT(&sheet, .axis = {{0}, {.count = 4}})};
    const berth_mode modes[] = {BERTH_WRITE,  BERTH_UPDATE, BERTH_UPDATE, BERTH_READ,
                                BERTH_UPDATE, BERTH_WRITE,  BERTH_READ};
    for (size_t pass = 0; pass < COUNT_OF(modes); pass++)
        for (uint64_t tile = 0; tile < 4; tile++)
            MIX(nth_exec(rig, tile), tile_of(&sheet, ways[pass % 2], tile, modes[pass]));
    EXPECT_OK(berth_context_wait(rig->context));
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.bytes_peer + counters.bytes_local, 4 * bytes);
    EXPECT_EQ(bytes_moved(rig), 4 * bytes);
    EXPECT_SHEET(&sheet);
}

TEST(a_parent_that_its_tiles_have_replaced_takes_no_room, ON_H100X1)
{
    RIG_START(rig, .device_budget = 32 * KIB);
    struct sheet sheet = sheet_new(rig, SHAPE_ONLY, 64, 64);
    struct sheet other = sheet_new(rig, SHAPE_ONLY, 64, 64);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 4}});
    MIX(nth_exec(rig, 0), whole(&sheet, BERTH_WRITE));
    for (uint64_t tile = 0; tile < 4; tile++)
        MIX(nth_exec(rig, 0), tile_of(&sheet, tiles, tile, BERTH_UPDATE));
    EXPECT_OK(berth_context_wait(rig->context));
    MIX(nth_exec(rig, 0), whole(&other, BERTH_WRITE));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).evictions, 0);
}

TEST(gathering_thousands_of_tiles_leaves_the_parent_in_one_piece, ON_H100X1)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 96, 96);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.extent = 2}, {.extent = 2}});
    for (uint64_t tile = berth_tiling_count(tiles); tile--;)
        MIX(nth_exec(rig, 0), tile_of(&sheet, tiles, tile, BERTH_UPDATE));
    EXPECT_OK(berth_data_wait(sheet.data));
    EXPECT_HOME(&sheet);
    uint64_t copies = rig_counters(rig).copies;
    MIX(nth_exec(rig, 0), whole(&sheet, BERTH_READ));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).copies, copies + 1);
}

TEST(tiles_use_the_registration_that_their_parent_asks_for, ON_GPUS)
{
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS_IN(MIB), 1);
    berth_data *parent = WRAP_MEMORY(rig, memory, .pin = BERTH_ON).data;
    berth_tiling *tiles;
    EXPECT_OK(berth_data_split(parent, &(berth_tiling_desc){.axis = {{.count = 4}}}, &tiles));
    for (uint64_t tile = 0; tile < 4; tile++)
        ADD(rig, 2, BERTH_DEPS(berth_update(berth_tiling_tile(tiles, tile))));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).registered_bytes, MIB);
    EXPECT_OK(berth_data_unwrap(parent));
    EXPECT_EQ(rig_counters(rig).registered_bytes, 0);
    EXPECT_MEMORY(rig, memory, 3);
}
