/* Composite places for tests, and arrays allocated at them. */
#ifndef BERTH_TESTS_PLACES_COMPOSITE_SCENE_H
#define BERTH_TESTS_PLACES_COMPOSITE_SCENE_H

#include "tests/fixtures/runner.h"

#define BLOCK (2 * MIB)
#define HOST berth_exec_host()
#define DEVICE berth_exec_device

#define GRID_OF(rig, ...)                     \
    grid_of(rig, (berth_exec[]){__VA_ARGS__}, \
            sizeof((berth_exec[]){__VA_ARGS__}) / sizeof(berth_exec))

static inline berth_exec grid_of(struct rig *rig, const berth_exec *members, size_t count)
{
    berth_exec grid;
    EXPECT_OK(berth_grid_create(rig->machine, members, count, NULL, &grid));
    return grid;
}

static inline berth_place composite_on(struct rig *rig, berth_exec grid,
                                       const berth_partition *partition)
{
    berth_place place;
    EXPECT_OK(berth_place_composite(rig->machine, grid, partition, &place));
    return place;
}

/* Bytes at a composite place whose members get a block each, in turn. */
struct array {
    berth_place place;
    char *base;
    uint64_t bytes;
};

static inline struct array array_on(struct rig *rig, berth_exec grid, uint64_t bytes)
{
    berth_partition by_block = {.axis = {{.rule = BERTH_TILED, .tile = BLOCK}}};
    struct array array = {.place = composite_on(rig, grid, &by_block), .bytes = bytes};
    EXPECT_OK(berth_place_allocate_nd(rig->machine, array.place, BERTH_SHAPE(char, bytes), NULL,
                                      (void **)&array.base));
    return array;
}

static inline void array_free(struct rig *rig, struct array array)
{
    EXPECT_OK(berth_place_deallocate(rig->machine, array.place, array.base, array.bytes, NULL));
}

#endif
