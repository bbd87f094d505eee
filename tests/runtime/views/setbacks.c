/* Failed tasks, and a heap that runs out. */
#include "tests/fixtures/heap_spy.h"
#include "tests/runtime/views/sheet.h"

static berth_status try_reading(berth_data *data)
{
    berth_lease *lease;
    berth_status status = berth_data_acquire(data, berth_place_host(), BERTH_READ, &lease);
    return status == BERTH_OK ? berth_lease_release(lease) : status;
}

TEST(a_failure_spoils_its_tile_the_parent_and_the_halos_that_reach_it, ON_ALL)
{
    const enum memory_kind kinds[] = {MEMORY_PINNED, SHAPE_ONLY};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        struct sheet sheet = sheet_new(rig, kinds[kind], 32, 4);
        berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 4, .halo = 1}});
        berth_tiling *halves = SPLIT(&sheet, .axis = {{.count = 2}});
        MIX(nth_exec(rig, 0), whole(&sheet, BERTH_WRITE));
        SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_update(berth_tiling_tile(tiles, 0))));
        MIX(nth_exec(rig, 1), with_halo(tile_of(&sheet, tiles, 1, BERTH_UPDATE), 1, 0));
        MIX(nth_exec(rig, 1), with_halo(tile_of(&sheet, tiles, 3, BERTH_UPDATE), 1, 0));

        EXPECT_ERROR(berth_data_wait(sheet.data), BERTH_ERROR_TASK, "sheet[0,0]", "word 42");
        EXPECT_STATUS(try_reading(berth_tiling_tile(tiles, 1)), BERTH_ERROR_TASK);
        EXPECT_STATUS(try_reading(berth_tiling_tile(halves, 0)), BERTH_ERROR_TASK);
        EXPECT_PART(tile_of(&sheet, halves, 1, BERTH_READ));
        EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);

        MIX(nth_exec(rig, 0), tile_of(&sheet, halves, 0, BERTH_WRITE));
        EXPECT_OK(berth_data_wait(sheet.data));
        EXPECT_SHEET(&sheet);
    }
}

TEST(a_failed_tile_is_not_written_home_and_unwrapping_tells, ON_GPUS)
{
    struct sheet sheet = sheet_new(rig, MEMORY_PINNED, 32, 4);
    berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = 2}});
    SUBMIT_LATE_FAILURE(rig, .on = nth_exec(rig, 0),
                        BERTH_DEPS(berth_write(berth_tiling_tile(tiles, 0))));
    MIX(nth_exec(rig, 1), tile_of(&sheet, tiles, 1, BERTH_UPDATE));
    EXPECT_ERROR(berth_data_unwrap(sheet.data), BERTH_ERROR_TASK, "word 42");
    EXPECT_HOME(&sheet);
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
}

TEST(a_box_copy_fails_as_a_task_does, ON_ALL)
{
    const berth_box low = {1, {0}, {WORDS / 2}};
    const berth_box high = {1, {WORDS / 2}, {WORDS / 2}};
    berth_data *from = new_array(rig, "from");
    berth_data *to = wrap_array(rig, MEMORY_PINNED, 1).data;
    SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_within(berth_write(from), &low)));
    EXPECT_OK(berth_data_copy_box(to, &high, from, &low, NULL));
    EXPECT_ERROR(berth_data_wait(to), BERTH_ERROR_TASK, "word 42");
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);

    EXPECT_OK(berth_data_copy_box(to, &high, from, &high, NULL));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_UNINITIALIZED, "\"from\"");

    berth_group *group = new_group(rig);
    berth_lease *lease = acquire(from, BERTH_WRITE);
    EXPECT_OK(berth_data_copy_box(to, &high, from, &low, &(berth_operation_desc){.group = group}));
    EXPECT_OK(berth_group_cancel(group));
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_STATUS(berth_group_wait(group), BERTH_ERROR_CANCELLED);

    EXPECT_OK(berth_data_copy_box(to, &high, to, &low, NULL));
    EXPECT_VALUE(to, 1);
}

/* A call that is refused for want of memory has changed nothing, so it is made again. */
#define INSIST(call)                                     \
    do {                                                 \
        berth_status first = (call);                     \
        if (first != BERTH_OK) {                         \
            EXPECT_EQ(first, BERTH_ERROR_OUT_OF_MEMORY); \
            EXPECT_OK(call);                             \
        }                                                \
    } while (0)

static void use_two_tilings(struct rig *rig, struct sheet *sheet)
{
    const berth_tiling_desc by_rows = {.axis = {{.count = 3, .halo = 1}}};
    const berth_tiling_desc by_columns = {.axis = {{0}, {.count = 2}}};
    berth_tiling *rows;
    berth_tiling *columns;
    INSIST(TRY_MIX(nth_exec(rig, 0), whole(sheet, BERTH_WRITE)));
    INSIST(berth_data_split(sheet->data, &by_rows, &rows));
    INSIST(berth_data_split(sheet->data, &by_columns, &columns));
    for (uint64_t row = 0; row < 3; row++)
        INSIST(
            TRY_MIX(nth_exec(rig, row), with_halo(tile_of(sheet, rows, row, BERTH_UPDATE), 1, 0)));
    INSIST(TRY_MIX(nth_exec(rig, 1), tile_of(sheet, columns, 1, BERTH_UPDATE)));
    INSIST(TRY_MIX(nth_exec(rig, 0), whole(sheet, BERTH_UPDATE)));
    INSIST(TRY_MIX(berth_exec_host(), tile_of(sheet, rows, 2, BERTH_WRITE)));
    berth_tiling_destroy(rows);
}

TEST(any_failed_allocation_is_reported_or_harmless, ON_H100X1 | ON_PCIEX4)
{
    const enum memory_kind kinds[] = {MEMORY_PINNED, SHAPE_ONLY};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (uint64_t nth = 1, reached = true; reached; nth += 1 + nth / 40) {
            test_note("memory kind %d, allocation %llu", kinds[kind], (unsigned long long)nth);
            rig_reset(rig, nth);
            RIG_START(rig, 0);
            struct sheet sheet = sheet_new(rig, kinds[kind], 12, 6);
            heap_fail(nth);
            use_two_tilings(rig, &sheet);
            berth_status status = berth_context_wait(rig->context);
            reached = !heap_failure_pending();
            heap_fail(0);
            if (status == BERTH_OK)
                EXPECT_SHEET(&sheet);
            else
                EXPECT(reached);
            rig_stop(rig);
        }
}

TEST(destroying_a_tiling_or_its_parent_allocates_nothing, ON_STEPPED)
{
    enum {
        TILES = 256
    };
    for (int whole_datum = 0; whole_datum < 2; whole_datum++) {
        RIG_START(rig, 0);
        struct sheet sheet = sheet_new(rig, MEMORY_PINNED, TILES, 2);
        berth_tiling *tiles = SPLIT(&sheet, .axis = {{.count = TILES}});
        for (uint64_t tile = 0; tile < TILES; tile++)
            MIX(nth_exec(rig, tile), tile_of(&sheet, tiles, tile, BERTH_UPDATE));
        uint64_t allocations = heap_use().allocations;
        if (whole_datum)
            berth_data_destroy(sheet.data);
        else
            berth_tiling_destroy(tiles);
        EXPECT_EQ(heap_use().allocations, allocations);
        EXPECT_OK(berth_context_wait(rig->context));
        EXPECT_HOME(&sheet);
    }
}
