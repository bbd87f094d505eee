/* The geometry of a tiling. */
#include "runtime/family.h"

/* The position along an axis of the tile that holds a coordinate. */
static uint64_t position_of(const berth_tiling *tiling, unsigned axis, uint64_t coordinate)
{
    uint64_t low = 0;
    uint64_t high = tiling->along[axis];
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        *(tiling->edges[axis][middle] <= coordinate ? &low : &high) = middle;
    }
    return low;
}

static struct tile *current(const struct tile_walk *walk)
{
    uint64_t index = 0;
    for (unsigned axis = walk->tiling->rank; axis--;)
        index = index * walk->tiling->along[axis] + walk->position[axis];
    return &walk->tiling->tiles[index];
}

struct tile *tile_walk_first(struct tile_walk *walk, berth_tiling *tiling, const struct span *box)
{
    walk->tiling = tiling;
    for (unsigned axis = 0; axis < tiling->rank; axis++) {
        walk->range[axis] = (struct span){0, tiling->along[axis]};
        if (box)
            walk->range[axis] = (struct span){position_of(tiling, axis, box[axis].begin),
                                              position_of(tiling, axis, box[axis].end - 1) + 1};
        walk->position[axis] = walk->range[axis].begin;
    }
    return current(walk);
}

struct tile *tile_walk_next(struct tile_walk *walk)
{
    for (unsigned axis = 0; axis < walk->tiling->rank; axis++) {
        if (++walk->position[axis] < walk->range[axis].end)
            return current(walk);
        walk->position[axis] = walk->range[axis].begin;
    }
    return NULL;
}

struct span *tile_box(const struct tile *tile, struct span *box)
{
    const berth_tiling *tiling = tile->tiling;
    uint64_t index = (uint64_t)(tile - tiling->tiles);
    for (unsigned axis = 0; axis < tiling->rank; axis++) {
        const uint64_t *edge = &tiling->edges[axis][index % tiling->along[axis]];
        box[axis] = (struct span){edge[0], edge[1]};
        index /= tiling->along[axis];
    }
    return box;
}
