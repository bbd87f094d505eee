/* Composite places, their layouts, and the memory that is mapped for them. */
#include "places/composite/mosaic.h"
#include "tests/fixtures/caller.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/places/composite/scene.h"

#include <stdlib.h>
#include <string.h>

static berth_plan_info plan_at(berth_place place, uint64_t bytes)
{
    berth_plan *plan;
    berth_plan_info info;
    EXPECT_OK(berth_plan_create_at(place, BERTH_SHAPE(char, bytes), &plan));
    EXPECT_OK(berth_plan_query(plan, &info));
    berth_plan_destroy(plan);
    return info;
}

TEST(composites_built_alike_are_equal, ON_H100X8)
{
    berth_exec grid = GRID_OF(rig, DEVICE(0), DEVICE(1));
    berth_partition tiled = {.axis = {[1] = {BERTH_TILED, 0, 5}}};
    berth_partition kept;
    berth_place place = composite_on(rig, grid, &tiled);
    EXPECT_OK(berth_place_partition(place, &kept));
    EXPECT_EQ(kept.axis[1].tile, 5);
    EXPECT(berth_place_equal(place, composite_on(rig, GRID_OF(rig, DEVICE(0), DEVICE(1)), &kept)));
    EXPECT(!berth_place_equal(place, composite_on(rig, grid, NULL)));
    EXPECT(berth_place_equal(composite_on(rig, grid, NULL),
                             composite_on(rig, grid, &(berth_partition){0})));

    berth_plan *plan;
    EXPECT_ERROR(berth_plan_create_at(place, BERTH_SHAPE(int, 9), &plan), BERTH_ERROR_INVALID,
                 "divides axis 1");
    EXPECT_ERROR(berth_plan_create_at(berth_place_host(), BERTH_SHAPE(int, 9), &plan),
                 BERTH_ERROR_INVALID, "not a composite");
    EXPECT_ERROR(berth_place_partition(berth_place_device(0), &kept), BERTH_ERROR_INVALID,
                 "not a composite");
    tiled.axis[1].tile = 0;
    EXPECT_ERROR(berth_place_composite(rig->machine, grid, &tiled, &place), BERTH_ERROR_INVALID,
                 "`tile`");
}

TEST(a_composite_names_only_axes_of_its_grid_unless_that_is_of_one, ON_H100X8)
{
    berth_partition second = {.axis = {{BERTH_BLOCKED, 1}}};
    berth_exec grid = GRID_OF(rig, DEVICE(0), DEVICE(1));
    berth_place place;
    EXPECT_ERROR(berth_place_composite(rig->machine, grid, &second, &place), BERTH_ERROR_INVALID,
                 "grid axis 1", "has 1");
    EXPECT_OK(berth_grid_reshape(grid, (berth_grid_shape){2, {2, 1}}, &grid));
    EXPECT_OK(berth_place_composite(rig->machine, grid, &second, &place));
    EXPECT_OK(berth_place_composite(rig->machine, DEVICE(0), &second, &place));
}

/* On mixedx3, device 0 does reach device 1. */
TEST(members_out_of_reach_are_named, ON_PCIEX4 | ON_MIXEDX3)
{
    berth_place place;
    berth_exec grid = GRID_OF(rig, DEVICE(0), HOST, DEVICE(1));
    EXPECT_ERROR(berth_place_composite(rig->machine, grid, NULL, &place), BERTH_ERROR_UNSUPPORTED,
                 rig->backend == ON_PCIEX4 ? "device 0 has no peer access to device 1"
                                           : "device 1 has no peer access to device 0");
}

TEST(blocks_have_the_largest_granularity, ON_MIXEDX3)
{
    berth_place coarse = composite_on(rig, GRID_OF(rig, HOST, DEVICE(1)), NULL);
    berth_place fine = composite_on(rig, GRID_OF(rig, HOST, DEVICE(0)), NULL);
    EXPECT_EQ(plan_at(coarse, 9 * MIB).block_bytes, 4 * MIB);
    EXPECT_EQ(plan_at(fine, 9 * MIB).block_bytes, 2 * MIB);
    EXPECT_EQ(rig->machine->started, 0);

    struct array array = {coarse, NULL, 9 * MIB};
    EXPECT_OK(berth_place_allocate_nd(rig->machine, coarse, BERTH_SHAPE(char, array.bytes), NULL,
                                      (void **)&array.base));
    EXPECT_EQ((uintptr_t)array.base % (4 * MIB), 0);
    EXPECT_EQ(rig->machine->started, 2);
    array_free(rig, array);
}

TEST(neighbours_in_one_memory_share_an_allocation, ON_H100X8 | ON_SPLIT)
{
    berth_exec green;
    EXPECT_OK(berth_exec_green(rig->machine, 1, 16, 0, &green));
    berth_exec grid =
        GRID_OF(rig, DEVICE(0), DEVICE(1), green, berth_exec_domain(1, 0), HOST, HOST, DEVICE(0));
    berth_place place = composite_on(rig, grid, NULL);
    berth_plan_info info = plan_at(place, 7 * BLOCK);
    EXPECT(info.block_bytes == BLOCK && info.blocks == 7 && info.misplaced_bytes == 0);
    EXPECT_EQ(info.allocations, 4);

    const struct tessera expected[] = {{0, BLOCK, 0, NO_NODE},
                                       {BLOCK, 3 * BLOCK, 1, NO_NODE},
                                       {4 * BLOCK, 2 * BLOCK, BERTH_ORDINAL_HOST, 0},
                                       {6 * BLOCK, BLOCK, 0, NO_NODE}};
    berth_shape shape = BERTH_SHAPE(char, 7 * BLOCK - 5);
    struct mosaic *mosaic;
    EXPECT_OK(mosaic_plan(place.detail, &shape, &mosaic));
    EXPECT(mosaic->count == 4 && mosaic->bytes == 7 * BLOCK);
    for (size_t i = 0; i < 4; i++) {
        EXPECT_EQ(mosaic->tesserae[i].offset, expected[i].offset);
        EXPECT_EQ(mosaic->tesserae[i].bytes, expected[i].bytes);
        EXPECT_EQ(mosaic->tesserae[i].device, expected[i].device);
    }
    free(mosaic);
}

TEST(a_host_member_lies_near_the_first_device, ON_DGX2)
{
    berth_device_info far;
    EXPECT_OK(berth_device_query(rig->machine, 15, &far));
    EXPECT_EQ(far.numa_node, 1);
    berth_exec grid = GRID_OF(rig, berth_exec_host_node(0), HOST, DEVICE(15), DEVICE(0));
    berth_shape shape = BERTH_SHAPE(char, 4 * BLOCK);
    struct mosaic *mosaic;
    EXPECT_OK(mosaic_plan(composite_on(rig, grid, NULL).detail, &shape, &mosaic));
    EXPECT_EQ(mosaic->count, 4);
    EXPECT(mosaic->tesserae[0].node == 0 && mosaic->tesserae[1].node == 1);
    free(mosaic);
}

TEST(host_members_alone_need_no_device, ON_NONE | ON_H100X1 | ON_CUDA)
{
    uint64_t started = rig->machine->started;
    struct array array = array_on(rig, GRID_OF(rig, HOST, HOST), 2 * BLOCK + 1);
    berth_plan_info info = plan_at(array.place, array.bytes);
    EXPECT(info.block_bytes == BLOCK && info.blocks == 3 && info.allocations == 1);
    memset(array.base, 7, array.bytes);
    EXPECT_EQ(array.base[2 * BLOCK], 7);
    EXPECT_EQ(rig->machine->started, started);
    array_free(rig, array);
}

static void add_everywhere(struct rig *rig, int device, struct array array, berth_mode mode,
                           uint32_t operand)
{
    uint32_t words = (uint32_t)(array.bytes / sizeof(uint32_t));
    struct work work = {.job = {.operation = OPERATION_ADD, .operand = operand, .modes = {mode}},
                        .views = {{(uint32_t *)array.base, {words, 1, 1}, {1, words, words}}}};
    caller_run(rig, device, &work);
}

/* Blocks 1 and 4 are the host's. The CPU marks those, and kernels then add to every word. */
TEST(blocks_lie_on_their_owners_and_kernels_span_them, ON_H100X1 | ON_H100X8 | ON_SPLIT | ON_CUDA)
{
    int last = rig->backend == ON_CUDA ? 0 : rig->devices - 1;
    struct array array = array_on(rig, GRID_OF(rig, DEVICE(0), HOST, DEVICE(last)), 5 * BLOCK);
    for (uint64_t block = 0; block < 5; block++) {
        berth_pointer_info info;
        EXPECT_OK(berth_pointer_query(rig->machine, array.base + block * BLOCK + 9, &info));
        EXPECT_EQ(info.kind, block % 3 == 1 ? BERTH_POINTER_PINNED : BERTH_POINTER_DEVICE);
        if (info.kind == BERTH_POINTER_DEVICE)
            EXPECT_EQ(rig_gpu_of(rig, info.place.device), rig_gpu_of(rig, block % 3 ? last : 0));
    }

    uint32_t *words = (uint32_t *)array.base;
    uint64_t block_words = BLOCK / sizeof *words;
    add_everywhere(rig, 0, array, BERTH_WRITE, 100);
    for (uint64_t i = 0; i < block_words; i++) {
        words[block_words + i] += 20;
        words[4 * block_words + i] += 20;
    }
    add_everywhere(rig, last, array, BERTH_READ | BERTH_WRITE, 3);
    struct memory seen = caller_allocate(rig, MEMORY_PAGEABLE, 0, 5 * block_words);
    EXPECT_OK(berth_copy(rig->machine, berth_view_of(seen.words, array.bytes),
                         berth_const_view_of(words, array.bytes)));
    for (uint64_t i = 0; i < seen.count; i++)
        EXPECT_EQ(seen.words[i], i / block_words % 3 == 1 ? 123 : 103);
    array_free(rig, array);
}

TEST(more_than_the_members_have_is_refused, ON_NONE | ON_H100X8)
{
    berth_place place = composite_on(rig, GRID_OF(rig, rig_first_exec(rig), HOST), NULL);
    void *address = NULL;
    EXPECT_ERROR(
        berth_place_allocate_nd(rig->machine, place, BERTH_SHAPE(char, 1ULL << 52), NULL, &address),
        BERTH_ERROR_OUT_OF_MEMORY, "4503599627370496 bytes");
    EXPECT(!address);
}

static berth_status make_and_allocate(struct rig *rig, struct array *array)
{
    berth_exec grid;
    berth_exec members[] = {DEVICE(0), HOST, DEVICE(2), HOST};
    TRY(berth_grid_create(rig->machine, members, COUNT_OF(members), NULL, &grid));
    TRY(berth_place_composite(rig->machine, grid, NULL, &array->place));
    return berth_place_allocate_nd(rig->machine, array->place, BERTH_SHAPE(char, array->bytes),
                                   NULL, (void **)&array->base);
}

/* Each reset has the simulator look for leaks. */
TEST(a_failure_half_way_undoes_everything, ON_H100X8 | ON_H100X1_SPLIT)
{
    for (int on_heap = 0; on_heap < 2; on_heap++) {
        uint64_t failures = 0;
        for (uint64_t nth = 1, done = false; !done; nth++) {
            test_note("%s %d fails", on_heap ? "allocation" : "call", (int)nth);
            rig_reset(rig, 0);
            uint64_t live = heap_use().live_bytes;
            struct array array = {.bytes = 4 * BLOCK};
            heap_fail(on_heap ? nth : 0);
            EXPECT_OK(berth_sim_fail_call(rig->machine, on_heap ? 0 : nth));
            berth_status status = make_and_allocate(rig, &array);
            done = heap_failure_pending() || berth_sim_failure_pending(rig->machine);
            heap_fail(0);
            EXPECT_OK(berth_sim_fail_call(rig->machine, 0));
            EXPECT_EQ(status == BERTH_OK, done);
            EXPECT_EQ(array.base != NULL, done);
            CUcontext current;
            EXPECT_CU(rig, CtxGetCurrent, &current);
            EXPECT(!current);
            if (done)
                array_free(rig, array);
            failures += !done;
            rig_reset(rig, 0);
            EXPECT_EQ(heap_use().live_bytes, live);
        }
        EXPECT_AT_LEAST(failures, on_heap ? 3 : 12);
    }
}
