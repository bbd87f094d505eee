/* Every rule is a case of one: runs of coordinates are dealt in turn to the positions along a grid
 * axis. A whole axis has one position, a cyclic one runs of one, and a blocked one a single lap. */
#ifndef BERTH_PLACES_COMPOSITE_DEAL_H
#define BERTH_PLACES_COMPOSITE_DEAL_H

#include <berth/partition.h>

struct axis_deal {
    uint64_t extent;
    uint64_t run; /* never zero */
    uint32_t positions;
    uint32_t member_stride; /* between neighbouring positions */
};

static inline struct axis_deal axis_kept_whole(uint64_t extent)
{
    return (struct axis_deal){.extent = extent, .run = 1, .positions = 1, .member_stride = 1};
}

static inline uint32_t axis_position_of(const struct axis_deal *axis, uint32_t member)
{
    return axis->positions == 1 ? 0 : member / axis->member_stride % axis->positions;
}

/* A partition applied to an array and a grid, all three checked. */
struct deal {
    berth_partition partition;
    berth_shape shape; /* packed */
    berth_grid_shape grid;
    uint32_t members;
    uint64_t bytes;
    struct axis_deal axes[BERTH_MAX_RANK];
};

berth_status deal_prepare(const berth_partition *partition, const berth_shape *shape,
                          const berth_grid_shape *grid, struct deal *deal);

/* For coordinates within the shape. Fails if an `owner` function names no member. */
berth_status deal_owner(const struct deal *deal, const uint64_t *coordinates, uint32_t *member);

#endif
