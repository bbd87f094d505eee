/* Partitions say which member of a grid owns each element of an array. They are plain values, and
 * need no machine. A null partition is the default. */
#ifndef BERTH_PARTITION_H
#define BERTH_PARTITION_H

#include <berth/grid.h>
#include <berth/shape.h>

/* The owner of coordinate c, on an axis of n elements dealt over a grid axis of extent P. */
typedef enum berth_rule BERTH_ENUM {
    BERTH_WHOLE = 0,   /* the axis is not divided */
    BERTH_BLOCKED = 1, /* c / ceil(n / P) */
    BERTH_CYCLIC = 2,  /* c mod P */
    BERTH_TILED = 3    /* (c / tile) mod P */
} berth_rule;

typedef struct berth_axis_rule {
    berth_rule rule BERTH_ZERO;
    uint32_t grid_axis BERTH_ZERO; /* no two rules may name the same */
    uint64_t tile BERTH_ZERO;      /* for BERTH_TILED alone */
} berth_axis_rule;

/* Zeroed, it blocks the slowest axis longer than one over all the members in order. Otherwise a
 * grid axis that no rule names gives everything to its position 0. Fields that a rule does not use
 * must be zero. This struct never grows. */
typedef struct berth_partition {
    berth_axis_rule axis[BERTH_MAX_RANK] BERTH_ZERO;
    /* In place of rules: the index of the member that owns an element. It must always give the same
     * answer, and is called only within calls that are given the partition or a place made of it.
     */
    uint32_t (*owner)(void *user, const uint64_t *coordinates, const berth_shape *shape,
                      const berth_grid_shape *grid) BERTH_ZERO;
    void *user BERTH_ZERO;
} berth_partition;

/* The coordinates from `begin` up to `end` that lie in the first `run` of every `step`. They are
 * all of those if `run` equals `step`. Neither is ever zero. */
typedef struct berth_range {
    uint64_t begin, end, run, step;
} berth_range;

/* The elements that one member owns. Axes from the rank on have the one coordinate 0, except that
 * axis 0 is empty for a member that does not get the element of a rank 0 array. Under an
 * `owner` function it is the whole array, to be sifted with that. This struct never grows. */
typedef struct berth_share {
    berth_range axis[BERTH_MAX_RANK];
} berth_share;

/* for (uint64_t c = range.begin; c < range.end; c = berth_range_next(range, c)) */
static inline uint64_t berth_range_next(berth_range range, uint64_t coordinate)
{
    bool ends_run = (coordinate - range.begin) % range.step == range.run - 1;
    uint64_t ahead = ends_run ? range.step - range.run + 1 : 1;
    return ahead < range.end - coordinate ? coordinate + ahead : range.end;
}

BERTH_API uint64_t berth_range_count(berth_range range);

/* `coordinates` has an entry for each axis of the shape. */
BERTH_API berth_status berth_partition_owner(const berth_partition *partition, berth_shape shape,
                                             berth_grid_shape grid, const uint64_t *coordinates,
                                             uint32_t *member);

BERTH_API berth_status berth_partition_share(const berth_partition *partition, berth_shape shape,
                                             berth_grid_shape grid, uint32_t member,
                                             berth_share *share);

#endif
