/* A parent and the tiles of its tilings behave as one array. */
#include "tests/runtime/views/sheet.h"

#include <pthread.h>

TEST(parent_and_uneven_tiles_agree_with_no_wait,
     ON_NONE | ON_H100X8 | ON_PCIEX4_THREADED | ON_EVERY_REAL)
{
    static const uint64_t heights[] = {1, 499, 123, 377};
    const enum memory_kind kinds[] = {MEMORY_PAGEABLE, SHAPE_ONLY};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        struct sheet sheet = sheet_new(rig, kinds[kind], 1000, 1000);
        MIX(nth_exec(rig, 0), whole(&sheet, BERTH_WRITE));
        berth_tiling *tiles =
            SPLIT(&sheet, .axis = {{.count = 4, .extents = heights}, {.extent = 384}});
        for (uint64_t tile = 0; tile < berth_tiling_count(tiles); tile++)
            MIX(tile % 3 ? nth_exec(rig, tile) : berth_exec_host(),
                tile_of(&sheet, tiles, tile, BERTH_UPDATE));
        struct sheet digest = sheet_new(rig, SHAPE_ONLY, 2, 2);
        MIX(nth_exec(rig, 1), whole(&sheet, BERTH_READ), whole(&digest, BERTH_WRITE));
        berth_tiling_destroy(tiles);

        berth_tiling *rows = SPLIT(&sheet, .axis = {{.count = 7}});
        for (uint64_t row = 0; row < 7; row++)
            MIX(nth_exec(rig, row), tile_of(&sheet, rows, row, BERTH_UPDATE));
        EXPECT_SHEET(&sheet);
        EXPECT_SHEET(&digest);
    }
}

TEST(results_of_tiles_reach_wrapped_memory_by_every_way, ON_ALL)
{
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        for (int way = 0; way < 6; way++) {
            test_note("memory kind %d, way %d", kind, way);
            struct sheet sheet = sheet_new(rig, kind, 20, 12);
            berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2, .halo = 1}, {.count = 3}});
            for (uint64_t tile = 0; tile < 5; tile++)
                MIX(nth_exec(rig, tile + 1), tile_of(&sheet, tiles, tile, BERTH_UPDATE));
            if (way == 1)
                berth_tiling_destroy(tiles);
            if (way == 2)
                berth_data_destroy(sheet.data);
            if (way <= 2) {
                EXPECT_OK(berth_context_wait(rig->context));
            } else if (way == 3) {
                EXPECT_OK(berth_data_wait(sheet.data));
            } else if (way == 4) {
                EXPECT_OK(berth_data_unwrap(sheet.data));
            } else {
                EXPECT_OK(rig_stop(rig));
                RIG_START(rig, 0);
            }
            EXPECT_HOME(&sheet);
        }
}

TEST(a_fence_covers_the_tiles_of_pinned_memory, ON_GPUS)
{
    berth_stream stream = caller_stream(rig, 0);
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 20, 12);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}, {.count = 2}});
    for (int round = 0; round < 2; round++) {
        for (uint64_t tile = 0; tile < 4; tile++)
            MIX(nth_exec(rig, tile), tile_of(&sheet, tiles, tile, BERTH_UPDATE));
        if (round)
            berth_tiling_destroy(tiles);
        EXPECT_OK(berth_context_fence(rig->context, stream));
        caller_synchronize(rig, stream);
        EXPECT_HOME(&sheet);
    }
}

TEST(a_lease_on_the_parent_holds_back_only_writers_of_tiles, ON_ALL)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PAGEABLE, 16, 16);
    struct sheet other = sheet_new(rig, SHAPE_ONLY, 2, 2);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}});
    berth_lease *lease = acquire(sheet.data, BERTH_READ);
    MIX(nth_exec(rig, 0), tile_of(&sheet, tiles, 0, BERTH_READ), whole(&other, BERTH_WRITE));
    EXPECT_SHEET(&other);
    MIX(berth_exec_host(), tile_of(&sheet, tiles, 1, BERTH_UPDATE));
    EXPECT_STATUS(berth_data_wait(berth_tiling_tile(tiles, 1)), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_SHEET(&sheet);
}

TEST(unwrapping_that_is_called_off_loses_nothing, ON_ALL)
{
    const enum memory_kind kinds[] = {MEMORY_PINNED, SHAPE_ONLY};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        struct sheet sheet = sheet_new(rig, kinds[kind], 16, 16);
        berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}});
        for (uint64_t tile = 0; tile < 2; tile++)
            MIX(nth_exec(rig, tile), tile_of(&sheet, tiles, tile, BERTH_WRITE));
        berth_lease *lease = acquire(berth_tiling_tile(tiles, 1), BERTH_READ);
        EXPECT_STATUS(berth_data_unwrap(sheet.data), BERTH_ERROR_DEADLOCK);
        EXPECT_OK(berth_lease_release(lease));
        MIX(nth_exec(rig, 1), tile_of(&sheet, tiles, 0, BERTH_UPDATE));
        EXPECT_SHEET(&sheet);
        EXPECT_OK(berth_data_unwrap(sheet.data));
    }
}

TEST(a_discard_reaches_from_parent_to_tiles_and_back, ON_ALL)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 16, 16);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}});
    MIX(nth_exec(rig, 0), tile_of(&sheet, tiles, 0, BERTH_UPDATE));
    EXPECT_OK(berth_data_discard(sheet.data));
    EXPECT_ERROR(TRY_MIX(nth_exec(rig, 0), tile_of(&sheet, tiles, 0, BERTH_UPDATE)),
                 BERTH_ERROR_UNINITIALIZED, "sheet[0,0]");
    MIX(nth_exec(rig, 0), whole(&sheet, BERTH_WRITE));
    EXPECT_PART(tile_of(&sheet, tiles, 0, BERTH_READ));

    berth_lease *lease;
    EXPECT_OK(berth_data_discard(berth_tiling_tile(tiles, 1)));
    EXPECT_ERROR(berth_data_acquire(sheet.data, berth_place_host(), BERTH_READ, &lease),
                 BERTH_ERROR_UNINITIALIZED, "discarded");
    MIX(nth_exec(rig, 1), tile_of(&sheet, tiles, 1, BERTH_WRITE));
    EXPECT_SHEET(&sheet);
}

TEST(discarding_a_tile_gives_its_parent_no_value, ON_ALL)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 16, 16);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}});
    EXPECT_OK(berth_data_discard(sheet.data));
    EXPECT_OK(berth_data_discard(berth_tiling_tile(tiles, 0)));
    EXPECT_ERROR(TRY_MIX(nth_exec(rig, 0), whole(&sheet, BERTH_UPDATE)), BERTH_ERROR_UNINITIALIZED,
                 "sheet");
    for (unsigned index = 0; index < 2; index++)
        MIX(nth_exec(rig, index), tile_of(&sheet, tiles, index, BERTH_WRITE));
    EXPECT_SHEET(&sheet);
}

TEST(discarding_a_tile_with_no_value_frees_its_instances, ON_GPUS)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 16, 16);
    berth_data *tile = berth_tiling_tile(SPLIT(&sheet, .axis = {{.count = 2}}), 0);
    berth_place place = berth_place_device(0);
    void *address, *translated;
    EXPECT_OK(berth_data_discard(sheet.data));
    EXPECT_OK(berth_data_keep(tile, place, &address));
    EXPECT_OK(berth_data_let_go(tile, place));
    EXPECT_OK(berth_data_discard(tile));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_STATUS(berth_data_translate(tile, address, place, &translated), BERTH_ERROR_INVALID);
}

TEST(a_recorded_discard_of_a_tile_gives_its_parent_no_value, ON_ALL)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 16, 16);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}});
    berth_recording *recording;
    EXPECT_OK(berth_data_discard(sheet.data));
    EXPECT_OK(berth_recording_begin(rig->context, &recording));
    ADD(rig, 1, BERTH_DEPS(berth_write(new_array(rig, "other"))));
    EXPECT_OK(berth_data_discard(berth_tiling_tile(tiles, 0)));
    ADD(rig, 1, BERTH_DEPS(berth_update(sheet.data)));
    EXPECT_OK(berth_recording_end(recording));
    EXPECT_STATUS(berth_recording_launch(recording), BERTH_ERROR_UNINITIALIZED);
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 0);
    berth_recording_destroy(recording);
}

static void destroy_tiling(void *tiling)
{
    berth_tiling_destroy(*(berth_tiling **)tiling);
    *(berth_tiling **)tiling = NULL;
}

TEST(a_callback_may_destroy_a_tiling_while_the_context_ends, ON_NONE)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PAGEABLE, 16, 16);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}});
    MIX(berth_exec_host(), tile_of(&sheet, tiles, 0, BERTH_UPDATE));
    WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PAGEABLE, 1, 0), .release = destroy_tiling,
                .user = &tiles);
    EXPECT_OK(rig_stop(rig));
    EXPECT(!tiles);
    EXPECT_HOME(&sheet);
}

enum {
    ADDERS = 3,
    ADDITIONS = 30
};

struct adder {
    struct rig *rig;
    berth_data *parent;
    uint64_t count;
};

static void *add_through_own_tilings(void *argument)
{
    const struct adder *adder = argument;
    for (int round = 0; round < ADDITIONS / 3; round++) {
        berth_tiling *tiles;
        berth_tiling_desc desc = {.axis = {{.count = adder->count, .halo = 1}}};
        EXPECT_OK(berth_data_split(adder->parent, &desc, &tiles));
        for (uint64_t tile = 0; tile < 2 * adder->count; tile++)
            ADD(adder->rig, 1,
                BERTH_DEPS(
                    berth_with_halo(berth_update(berth_tiling_tile(tiles, tile % adder->count)))));
        ADD(adder->rig, 1, BERTH_DEPS(berth_update(adder->parent)));
        berth_tiling_destroy(tiles);
    }
    return NULL;
}

TEST(threads_split_and_update_one_datum, ON_REAL_THREADS)
{
    berth_data *const parents[] = {wrap_array(rig, MEMORY_PINNED, 0).data, new_array(rig, "x")};
    ADD(rig, 0, BERTH_DEPS(berth_write(parents[1])));
    for (size_t which = 0; which < 2; which++) {
        struct adder adders[ADDERS];
        pthread_t threads[ADDERS];
        for (uint64_t index = 0; index < ADDERS; index++) {
            adders[index] = (struct adder){rig, parents[which], index + 2};
            EXPECT_EQ(
                pthread_create(&threads[index], NULL, add_through_own_tilings, &adders[index]), 0);
        }
        for (uint64_t index = 0; index < ADDERS; index++)
            pthread_join(threads[index], NULL);
        EXPECT_VALUE(parents[which], ADDERS * ADDITIONS);
    }
}
