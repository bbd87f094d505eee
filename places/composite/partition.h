/* Partitions, for callers that check once and ask often. */
#ifndef BERTH_PLACES_COMPOSITE_PARTITION_H
#define BERTH_PLACES_COMPOSITE_PARTITION_H

#include <berth/partition.h>

/* Whether the partition makes sense on its own, and for an array of `rank` axes. Any grid suits. */
berth_status partition_check(const berth_partition *partition, unsigned rank);

/* Whether a partition that has been checked names no axis beyond an array's. */
bool partition_suits(const berth_partition *partition, unsigned rank);

/* Refuses one that names an axis which a grid of several members lacks. */
berth_status partition_check_grid(const berth_partition *partition, const berth_grid_shape *grid);

/* For a partition that has been checked, or null. `extents` has `rank` entries. */
void partition_share(const berth_partition *partition, unsigned rank, const uint64_t *extents,
                     const berth_grid_shape *grid, uint32_t member, berth_share *share);

/* Whether the shares are boxes that do not overlap: no `owner`, and only whole or blocked axes. */
bool partition_gives_boxes(const berth_partition *partition);

#endif
