/* Splitting a datum into tiles, each of which is a datum of its own.
 *
 * A tile is a view of a box of its parent. Tasks, leases and the rest may name the parent or the
 * tiles of any of its tilings, in any order and with no wait: the result is as if there were one
 * array. Tasks on different tiles of one tiling are independent, and a tile takes only its own room
 * on a device. A tile of wrapped memory has its box of that memory as its home, and one that has a
 * halo has a margin everywhere, so a body must ask for a tile's strides.
 *
 * One rule: a task that writes a tile or a parent may name, of that array, only the tiles of one
 * tiling, or only the parent. */
#ifndef BERTH_TILING_H
#define BERTH_TILING_H

#include <berth/task.h>

typedef struct berth_tiling berth_tiling;

/* How one axis is cut. Give `extent` or `count`, or neither to leave the axis whole. This struct
 * never grows. */
typedef struct berth_cut {
    uint64_t extent BERTH_ZERO; /* of each tile but the last, which has what is left */
    uint64_t count BERTH_ZERO;  /* of tiles; alone, the first few may be one longer than the rest */
    const uint64_t *extents BERTH_ZERO; /* of each of `count` tiles, none zero; copied */
    uint64_t halo BERTH_ZERO; /* how many elements on either side berth_with_halo adds to a tile */
} berth_cut;

typedef struct berth_tiling_desc {
    berth_cut axis[BERTH_MAX_RANK] BERTH_ZERO;
    /* Off: a halo leaves out what lies beyond the tile along more than one axis. */
    berth_switch corners BERTH_ZERO;
    uint32_t reserved BERTH_ZERO; /* zero */
} berth_tiling_desc;

BERTH_API berth_status berth_data_split_sized(berth_data *data, const berth_tiling_desc *desc,
                                              size_t desc_size, berth_tiling **tiling);

/* Makes a tiling, which moves nothing and never blocks. A datum may have several at once. One that
 * is a tile, has a length or has no bytes cannot be split. */
static inline berth_status berth_data_split(berth_data *data, const berth_tiling_desc *desc,
                                            berth_tiling **tiling)
{
    return berth_data_split_sized(data, desc, sizeof *desc, tiling);
}

/* Gives up the tiling and its tiles, whose values pass to the parent in task order. Destroying or
 * unwrapping the parent does this too, so do not call it after that. Never blocks or fails. Null is
 * ignored. */
BERTH_API void berth_tiling_destroy(berth_tiling *tiling);

/* How many tiles there are in all, and along an axis. Zero for null, or an axis out of range. */
BERTH_API uint64_t berth_tiling_count(const berth_tiling *tiling);
BERTH_API uint64_t berth_tiling_count_along(const berth_tiling *tiling, unsigned axis);

/* Tiles are numbered with axis 0 fastest. Null if there is no such tile. The handle belongs to the
 * tiling: berth_data_destroy ignores it, and berth_data_unwrap and berth_data_resize refuse it. */
BERTH_API berth_data *berth_tiling_tile(const berth_tiling *tiling, uint64_t index);

/* The same by position: `i` along axis 0, and `j` along the others, which count as one. */
static inline berth_data *berth_tiling_tile_at(const berth_tiling *tiling, uint64_t i, uint64_t j)
{
    uint64_t rows = berth_tiling_count_along(tiling, 0);
    bool inside = i < rows && j < berth_tiling_count(tiling) / rows;
    return inside ? berth_tiling_tile(tiling, i + rows * j) : NULL;
}

/* Where a tile lies in its parent. */
BERTH_API berth_status berth_tiling_box(const berth_tiling *tiling, uint64_t index, berth_box *box);

/* berth_with_halo(berth_read(tile)): the task also reads the tile's halo, as far as the parent
 * goes. The body is shown the tile as ever, and finds the halo around it at the same strides, so
 * index -1 is the neighbour's last element. The mode is for the tile alone: the halo is read-only.
 * Only the halo's bytes come from the neighbours, and only if they have changed. Such a dependency
 * takes no box, and its task is not on a grid. */
static inline berth_dep berth_with_halo(berth_dep dep)
{
    dep.halo = BERTH_ON;
    return dep;
}

#endif
