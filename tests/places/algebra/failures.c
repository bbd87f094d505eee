/* Each allocation and each driver call fails in turn. */
#include "places/algebra/compound.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/places/algebra/specimens.h"

#include <string.h>

/* A step that fails must have left its result alone, and must then succeed. */
#define STEP(story, result, call)                                                \
    do {                                                                         \
        __typeof__(result) before = (result);                                    \
        berth_status status = (call);                                            \
        if (status != BERTH_OK) {                                                \
            EXPECT(memcmp(&before, &(result), sizeof(__typeof__(result))) == 0); \
            (story)->failures++;                                                 \
            EXPECT_OK(call);                                                     \
        }                                                                        \
    } while (0)

struct story {
    struct rig rig;
    uint64_t failures;
    berth_exec grid;
    berth_place composite;
};

static void make_grids(struct story *story)
{
    berth_machine *machine = story->rig.machine;
    berth_exec grid = {0};
    STEP(story, grid, berth_grid_of_devices(machine, (int[]){1, 0}, 2, &grid));
    STEP(story, grid, berth_exec_split(machine, grid, BERTH_SCOPE_GREEN, GREEN_SMS, &grid));
    EXPECT_EQ(berth_grid_size(grid), 16);
    STEP(story, grid, berth_grid_reshape(grid, GRID_SHAPE(2, 4, 2), &grid));
    STEP(story, grid, berth_grid_collapse(grid, 0, 1, &grid));
    STEP(story, grid, berth_grid_stride(grid, (uint32_t[]){2, 1}, (uint32_t[]){1, 0}, &grid));
    STEP(story, grid, berth_grid_tile(grid, (uint32_t[]){2, 2}, (uint32_t[]){1, 0}, &grid));
    story->grid = grid;
    STEP(story, grid, berth_exec_split(machine, grid, BERTH_SCOPE_STREAM, 2, &grid));
    STEP(story, grid, berth_exec_split(machine, grid, BERTH_SCOPE_DEVICE, 0, &grid));
    STEP(story, grid, berth_exec_split(machine, grid, BERTH_SCOPE_DOMAIN, 0, &grid));
    EXPECT_EXEC(member_of(grid, 3), berth_exec_domain(0, 1));
}

static void make_places(struct story *story)
{
    berth_machine *machine = story->rig.machine;
    berth_place place = {0};
    berth_stream stream = NULL;
    uint32_t count;
    STEP(story, place, berth_place_replicated(machine, story->grid, 2, &place));
    EXPECT_OK(berth_place_instance_count(place, &count));
    EXPECT_EQ(count, 2);
    STEP(story, stream, berth_place_stream(machine, place, &stream));
    STEP(story, place, berth_place_current_device(machine, &place));
    STEP(story, place, berth_exec_affine_place(machine, story->grid, &place));
    story->composite = place;
}

static void use_memory(struct story *story)
{
    berth_machine *machine = story->rig.machine;
    const berth_shape shape = BERTH_SHAPE(char, 8 * MIB);
    const berth_place places[] = {story->composite, berth_place_host(), berth_place_domain(1, 1)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        void *address = NULL;
        uint64_t handle = 0;
        STEP(story, address, berth_place_allocate_nd(machine, places[i], shape, NULL, &address));
        STEP(story, address, berth_place_deallocate(machine, places[i], address, 8 * MIB, NULL));
        if (places[i].kind == BERTH_PLACE_COMPOSITE)
            continue;
        STEP(story, handle, berth_place_mem_create(machine, places[i], 2 * MIB, &handle));
        EXPECT_OK(berth_place_mem_release(machine, handle));
    }
}

/* On a new machine each time, since an old one would have the places already. */
static void fail_each(struct rig *rig, bool heap, uint64_t least_failures)
{
    struct story story = {0};
    uint64_t live_bytes = heap_use().live_bytes;
    for (uint64_t nth = 1, done = false; !done; nth++) {
        test_note("number %d fails", (int)nth);
        story.rig = second_rig(rig, 2);
        berth_machine *machine = story.rig.machine;
        heap_fail(heap ? nth : 0);
        EXPECT_OK(berth_sim_fail_call(machine, heap ? 0 : nth));
        make_grids(&story);
        make_places(&story);
        use_memory(&story);
        done = heap_failure_pending() || berth_sim_failure_pending(machine);
        heap_fail(0);
        EXPECT_OK(berth_sim_fail_call(machine, 0));
        EXPECT(!context_now(&story.rig));
        EXPECT_OK(berth_machine_destroy(machine));
        EXPECT_EQ(heap_use().live_bytes, live_bytes);
    }
    EXPECT_AT_LEAST(story.failures, least_failures);
}

TEST(any_allocation_may_fail, ON_H100X8)
{
    EXPECT_OK(rig_stop(rig));
    fail_each(rig, true, 30);
}

TEST(any_driver_call_may_fail, ON_H100X8)
{
    EXPECT_OK(rig_stop(rig));
    fail_each(rig, false, 60);
}

TEST(finding_a_known_place_allocates_nothing, ON_H100X8)
{
    const berth_exec execs[] = {berth_exec_host(), berth_exec_device(3), green_of(rig, 1, 1),
                                GRID(rig, berth_exec_host(), berth_exec_device(0))};
    for (size_t i = 0; i < COUNT_OF(execs); i++) {
        const struct grid *first;
        const struct grid *again;
        EXPECT_OK(grid_find(rig->machine, execs[i], &first));
        uint64_t allocations = heap_use().allocations;
        EXPECT_OK(grid_find(rig->machine, execs[i], &again));
        EXPECT_EQ(heap_use().allocations, allocations);
        EXPECT(first == again);
        EXPECT_EXEC(grid_exec(first), execs[i]);
    }
}
