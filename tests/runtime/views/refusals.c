/* Bad input. */
#include "tests/runtime/views/sheet.h"

#define EXPECT_INVALID(call, ...) EXPECT_ERROR(call, BERTH_ERROR_INVALID, __VA_ARGS__)
#define TRY_SPLIT(data, ...) \
    berth_data_split(data, &(berth_tiling_desc){__VA_ARGS__}, &(berth_tiling *){NULL})

TEST(bad_splits_are_refused, ON_NONE)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PAGEABLE, 10, 6);
    berth_data *data = sheet.data;
    EXPECT_INVALID(TRY_SPLIT(data, .axis = {{.extent = 2, .count = 5}}), "sheet", "axis 0", "both");
    EXPECT_INVALID(TRY_SPLIT(data, .axis = {{0}, {.count = 7}}), "axis 1", "7 tiles");
    EXPECT_INVALID(TRY_SPLIT(data, .axis = {[2] = {.halo = 1}}), "axis 2", "rank 2");
    EXPECT_INVALID(TRY_SPLIT(data, .axis = {{.count = 2, .extents = (uint64_t[]){4, 5}}}),
                   "add up to 9");
    EXPECT_INVALID(TRY_SPLIT(data, .axis = {{.count = 2, .extents = (uint64_t[]){UINT64_MAX, 11}}}),
                   "add up");
    EXPECT_INVALID(TRY_SPLIT(data, .axis = {{.count = 2, .extents = (uint64_t[]){10, 0}}}), "zero");
    EXPECT_INVALID(TRY_SPLIT(data, .axis = {{.extents = (uint64_t[]){10}}}), "no `count`");
    EXPECT_INVALID(TRY_SPLIT(data, .corners = 7), "corners");
    EXPECT_INVALID(TRY_SPLIT(data, .reserved = 1), "reserved");
    EXPECT_INVALID(TRY_SPLIT(new_token(rig), 0), "no bytes");
    EXPECT_INVALID(TRY_SPLIT(new_array_of(rig, "vast", UINT64_C(1) << 40), .axis = {{.extent = 1}}),
                   "the most is");
    EXPECT_STATUS(TRY_SPLIT(NULL, 0), BERTH_ERROR_INVALID);

    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2, .halo = UINT64_MAX}});
    EXPECT_INVALID(TRY_SPLIT(berth_tiling_tile(tiles, 0), 0), "tile itself");
    EXPECT_INVALID(berth_tiling_box(tiles, 2, &(berth_box){0}), "no tile 2");
    MIX(berth_exec_host(), with_halo(tile_of(&sheet, tiles, 1, BERTH_UPDATE), 10, 0));
    EXPECT_SHEET(&sheet);
}

TEST(a_tile_belongs_to_its_tiling, ON_NONE)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PAGEABLE, 10, 6);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}});
    berth_data *tile = berth_tiling_tile(tiles, 0);
    berth_data_destroy(tile);
    EXPECT_INVALID(berth_data_unwrap(tile), "sheet[0,0]", "parent");
    EXPECT_INVALID(berth_data_resize(&tile, BERTH_SHAPE(uint32_t, 2, 2)), "is a tile");
    EXPECT_INVALID(berth_data_resize(&sheet.data, BERTH_SHAPE(uint32_t, 2, 2)), "has tiles");
    MIX(berth_exec_host(), tile_of(&sheet, tiles, 0, BERTH_UPDATE));
    berth_tiling_destroy(tiles);
    berth_tiling_destroy(NULL);
    EXPECT_INVALID(berth_data_resize(&sheet.data, BERTH_SHAPE(uint32_t, 4)), "rank 1");
    EXPECT_INVALID(berth_data_resize(&sheet.data, BERTH_SHAPE(char, 2, 2)), "4 bytes");
    EXPECT_SHEET(&sheet);
}

TEST(a_writer_names_one_level_of_an_array, ON_NONE)
{
    const berth_exec host = berth_exec_host();
    struct sheet sheet = sheet_new(rig, MEMORY_PAGEABLE, 10, 6);
    berth_tiling *rows = SPLIT(&sheet, .axis = {{.count = 2}});
    berth_tiling *columns = SPLIT(&sheet, .axis = {{0}, {.count = 2}});
    struct part row = tile_of(&sheet, rows, 0, BERTH_READ);
    EXPECT_INVALID(TRY_MIX(host, row, whole(&sheet, BERTH_UPDATE)), "mix", "one of its tilings");
    EXPECT_INVALID(TRY_MIX(host, tile_of(&sheet, columns, 1, BERTH_WRITE), row), "sheet");
    MIX(host, row, tile_of(&sheet, columns, 1, BERTH_READ), whole(&sheet, BERTH_READ));
    EXPECT_SHEET(&sheet);
}

TEST(a_halo_needs_a_whole_tile, ON_NONE)
{
    const berth_exec host = berth_exec_host();
    struct sheet sheet = sheet_new(rig, MEMORY_PAGEABLE, 10, 6);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2, .halo = 1}});
    struct part tile = with_halo(tile_of(&sheet, tiles, 0, BERTH_READ), 1, 0);
    EXPECT_INVALID(TRY_MIX(host, with_halo(whole(&sheet, BERTH_READ), 1, 0)), "no tile");
    EXPECT_INVALID(TRY_MIX(host, within(tile, &(berth_box){2, {0}, {1, 1}})), "no box");
}

TEST(tiles_of_read_only_memory_are_read_only, ON_ALL)
{
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, 2 * WORDS, 6);
    berth_data *parent = WRAP_MEMORY(rig, memory, .read_only = BERTH_ON).data;
    berth_data *copy = new_array(rig, "copy");
    berth_tiling *tiles;
    EXPECT_OK(berth_data_split(parent, &(berth_tiling_desc){.axis = {{.count = 2}}}, &tiles));
    berth_data *tile = berth_tiling_tile(tiles, 1);
    EXPECT_INVALID(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(tile))), "read-only");
    ADD(rig, 1, BERTH_DEPS(berth_read(tile), berth_write(copy)));
    EXPECT_INVALID(berth_data_copy_box(tile, NULL, copy, NULL, NULL), "read-only");
    EXPECT_VALUE(copy, 7);
}

TEST(bad_box_copies_are_refused, ON_NONE)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PAGEABLE, 10, 6);
    berth_data *data = sheet.data;
    berth_data *empty = sheet_new(rig, SHAPE_ONLY, 10, 6).data;
    const berth_box low = {1, {0}, {5}};
    EXPECT_INVALID(berth_data_copy_box(data, &low, empty, NULL, NULL), "axis 0", "10", "5");
    EXPECT_INVALID(berth_data_copy_box(data, &low, data, &(berth_box){1, {4}, {5}}, NULL),
                   "overlap");
    EXPECT_INVALID(berth_data_copy_box(data, &low, data, &(berth_box){1, {6}, {5}}, NULL),
                   "from 6");
    EXPECT_INVALID(berth_data_copy_box(data, NULL, new_array(rig, "line"), NULL, NULL), "rank 1");
    EXPECT_INVALID(berth_data_copy_box(new_token(rig), NULL, new_token(rig), NULL, NULL), "token");
    EXPECT_ERROR(berth_data_copy_box(data, NULL, empty, NULL, NULL), BERTH_ERROR_UNINITIALIZED,
                 "never written");
    EXPECT_STATUS(berth_data_copy_box(empty, NULL, data, NULL,
                                      &(berth_operation_desc){.on = berth_exec_device(0)}),
                  BERTH_ERROR_NO_DEVICE);
    EXPECT_OK(
        berth_data_copy_box(data, &(berth_box){.rank = 1}, empty, &(berth_box){.rank = 1}, NULL));
    EXPECT_SHEET(&sheet);
}

TEST(a_box_copy_that_can_never_fit_is_refused_at_once, ON_H100X1)
{
    RIG_START(rig, .device_budget = 1024);
    struct sheet sheet = sheet_new(rig, MEMORY_PAGEABLE, 40, 40);
    EXPECT_ERROR(berth_data_copy_box(sheet.data, &(berth_box){1, {0}, {1}}, sheet.data,
                                     &(berth_box){1, {1}, {1}},
                                     &(berth_operation_desc){.on = berth_exec_device(0)}),
                 BERTH_ERROR_OUT_OF_MEMORY, "never fit", "6400", "1024");
    EXPECT_SHEET(&sheet);
}
