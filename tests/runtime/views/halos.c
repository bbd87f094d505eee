/* Tiles with their halos. */
#include "tests/runtime/views/sheet.h"

enum {
    SIDE = 3, /* in tiles */
    EDGE = 8,
    TILES = SIDE * SIDE
};

struct plate {
    struct sheet sheet;
    berth_tiling *tiles;
};

static void plate_open(struct rig *rig, struct plate *plate, enum memory_kind kind)
{
    const berth_cut cut = {.extent = EDGE, .halo = 1};
    plate->sheet = sheet_new(rig, kind, SIDE * EDGE, SIDE * EDGE);
    plate->tiles = SPLIT(&plate->sheet, .axis = {cut, cut});
    for (uint64_t tile = 0; tile < TILES; tile++)
        MIX(nth_exec(rig, tile), tile_of(&plate->sheet, plate->tiles, tile, BERTH_WRITE));
}

static void sweep(struct rig *rig, struct plate *to, struct plate *from, uint64_t devices)
{
    for (uint64_t tile = 0; tile < TILES; tile++)
        MIX(nth_exec(rig, tile % devices),
            with_halo(tile_of(&from->sheet, from->tiles, tile, BERTH_READ), 1, 1),
            tile_of(&to->sheet, to->tiles, tile, BERTH_WRITE));
}

TEST(a_stencil_moves_only_its_halos, ON_H100X1 | ON_PEERS | ON_CUDA | ON_SPLIT)
{
    const uint64_t sides = 4 * SIDE * (SIDE - 1);
    const uint64_t corners = 4 * (SIDE - 1) * (SIDE - 1);
    const uint64_t halo_bytes = (sides * EDGE + corners) * sizeof(uint32_t);
    struct plate plates[2];
    plate_open(rig, &plates[0], SHAPE_ONLY);
    plate_open(rig, &plates[1], SHAPE_ONLY);
    for (int step = 0; step < 4; step++)
        sweep(rig, &plates[!(step % 2)], &plates[step % 2], TILES);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(bytes_moved(rig), 4 * halo_bytes);

    /* The margins still hold what has not been written since. */
    sweep(rig, &plates[0], &plates[1], TILES);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(bytes_moved(rig), 4 * halo_bytes);
    EXPECT_SHEET(&plates[0].sheet);
}

TEST(without_peer_access_a_halo_takes_two_hops, ON_NO_PEERS)
{
    struct sheet sheet = sheet_new(rig, SHAPE_ONLY, 64, 64);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2, .halo = 2}});
    for (uint64_t tile = 0; tile < 2; tile++)
        MIX(nth_exec(rig, tile), tile_of(&sheet, tiles, tile, BERTH_WRITE));
    MIX(nth_exec(rig, 0), with_halo(tile_of(&sheet, tiles, 0, BERTH_UPDATE), 2, 0));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).bytes_down, sizeof(uint32_t[2][64]));
    EXPECT_EQ(bytes_moved(rig), 2 * sizeof(uint32_t[2][64]));
    EXPECT_SHEET(&sheet);
}

TEST(a_stencil_runs_with_room_for_three_tiles, ON_ALL)
{
    for (enum memory_kind kind = 0; kind <= SHAPE_ONLY; kind++) {
        RIG_START(rig, .device_budget = 3 * 512);
        struct plate plates[2];
        plate_open(rig, &plates[0], kind);
        plate_open(rig, &plates[1], kind);
        for (int step = 0; step < 3; step++)
            sweep(rig, &plates[!(step % 2)], &plates[step % 2], 2);
        EXPECT_SHEET(&plates[1].sheet);
    }
}

static berth_status submit_idle(struct rig *rig, berth_exec on, berth_dep dep)
{
    return BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = on, BERTH_DEPS(dep));
}

TEST(a_halo_without_corners_neither_needs_nor_moves_them, ON_H100X1 | ON_CUDA)
{
    const berth_cut cut = {.count = 2, .halo = 1};
    struct sheet sheet = sheet_new(rig, SHAPE_ONLY, 16, 16);
    berth_tiling *full = SPLIT(&sheet, .axis = {cut, cut});
    berth_tiling *cross = SPLIT(&sheet, .axis = {cut, cut}, .corners = BERTH_OFF);
    for (uint64_t tile = 0; tile < 3; tile++)
        MIX(nth_exec(rig, 0), tile_of(&sheet, cross, tile, BERTH_WRITE));
    EXPECT_OK(submit_idle(rig, nth_exec(rig, 0),
                          berth_with_halo(berth_read(berth_tiling_tile(cross, 0)))));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(bytes_moved(rig), sizeof(uint32_t[2][8]));
    EXPECT_ERROR(
        submit_idle(rig, nth_exec(rig, 0), berth_with_halo(berth_read(berth_tiling_tile(full, 0)))),
        BERTH_ERROR_UNINITIALIZED, "halo", "sheet[1,1]");
}

TEST(a_halo_waits_only_for_what_it_overlaps, ON_ALL)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 30, 4);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 3, .halo = 2}});
    berth_lease *lease = acquire(berth_tiling_tile(tiles, 2), BERTH_UPDATE);
    MIX(nth_exec(rig, 0), with_halo(tile_of(&sheet, tiles, 0, BERTH_UPDATE), 2, 0));
    EXPECT_PART(tile_of(&sheet, tiles, 0, BERTH_READ));
    MIX(nth_exec(rig, 0), with_halo(tile_of(&sheet, tiles, 1, BERTH_UPDATE), 2, 0));
    EXPECT_STATUS(berth_data_wait(berth_tiling_tile(tiles, 1)), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_SHEET(&sheet);
}

/* The parent's elements hold their own numbers. The tile is the middle one of 3 x 3 x 3. */
TEST(an_open_task_finds_the_halo_of_three_axes_around_its_tile, ON_NONE | ON_H100X1)
{
    const berth_cut cut = {.extent = 2, .halo = 1};
    berth_data *cube;
    berth_tiling *tiles;
    EXPECT_OK(berth_data_create(rig->context, BERTH_SHAPE(uint32_t, 6, 6, 6), &cube));
    EXPECT_OK(berth_data_split(cube, &(berth_tiling_desc){.axis = {cut, cut, cut}}, &tiles));
    berth_lease *lease = acquire(cube, BERTH_WRITE);
    for (uint32_t index = 0; index < 6 * 6 * 6; index++)
        ((uint32_t *)berth_lease_data(lease))[index] = index;
    EXPECT_OK(berth_lease_release(lease));

    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = berth_exec_host(),
                          BERTH_DEPS(berth_with_halo(berth_read(berth_tiling_tile(tiles, 13))))));
    EXPECT(!berth_task_data(task, 1));
    EXPECT_EQ(berth_task_extent(task, 0, 2), 2);
    const uint32_t *tile = berth_task_data(task, 0);
    int64_t row = (int64_t)berth_task_stride(task, 0, 1);
    int64_t plane = (int64_t)berth_task_stride(task, 0, 2);
    for (int64_t z = -1; z <= 2; z++)
        for (int64_t y = -1; y <= 2; y++)
            for (int64_t x = -1; x <= 2; x++)
                EXPECT_EQ(tile[x + y * row + z * plane], x + 2 + 6 * (y + 2) + 36 * (z + 2));
    EXPECT_OK(berth_task_end(task, BERTH_OK));
}

TEST(ready_made_operations_keep_to_a_framed_tile, ON_ALL)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 16, 8);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2, .halo = 3}});
    struct sheet plain = sheet_new(rig, SHAPE_ONLY, 8, 8);
    const uint32_t seven = 7;
    EXPECT_OK(berth_data_fill(berth_tiling_tile(tiles, 1), BERTH_CONST_VIEW(seven), NULL));
    EXPECT_OK(berth_data_copy(plain.data, berth_tiling_tile(tiles, 1), NULL));
    EXPECT_OK(berth_data_copy(berth_tiling_tile(tiles, 0), plain.data, NULL));
    for (uint32_t index = 0; index < 16 * 8; index++)
        sheet.expected.words[index % 16 + index / 16 * sheet.leading] = seven;
    EXPECT_SHEET(&sheet);

    void *kept;
    void *found;
    berth_data *tile = berth_tiling_tile(tiles, 1);
    berth_place place = rig->devices ? berth_place_device(0) : berth_place_host();
    EXPECT_OK(berth_data_keep(tile, place, &kept));
    EXPECT_OK(berth_data_translate(tile, kept, berth_place_host(), &found));
    EXPECT(found == sheet.home.words + 8);
    EXPECT_OK(berth_data_translate(tile, found, place, &found));
    EXPECT(found == kept);
}
