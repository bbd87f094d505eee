/* Composite places: one packed array at one address, whose blocks lie in the memories of a grid's
 * members. Kernels on every member can address all of it. A CPU can address only the blocks of
 * host members, so a task on the host cannot use a composite whose grid has a device; but see
 * berth_reach.
 *
 * berth_copy and berth_fill take any part of one. A part that has both host and device blocks
 * cannot be wrapped, nor copied to or from a berth_array, and must not be given to CUDA's copies.
 *
 * A block goes to the member that owns most of its bytes, and in a tie to the first. That is exact
 * for a partition's rules. An `owner` function is asked about at most 256 elements of a block, the
 * same ones each time, so it is exact for blocks with no more. A shape's strides are ignored. */
#ifndef BERTH_COMPOSITE_H
#define BERTH_COMPOSITE_H

#include <berth/partition.h>

/* The partition is copied, and may name only axes that the grid has, unless that is a grid of one.
 * BERTH_ERROR_UNSUPPORTED, naming the pair, if one member's device has no
 * peer access to another's. */
BERTH_API berth_status berth_place_composite(berth_machine *machine, berth_exec grid,
                                             const berth_partition *partition, berth_place *place);

BERTH_API berth_status berth_place_partition(berth_place composite, berth_partition *partition);

/* Which member gets each block. Making a plan allocates no data. */
typedef struct berth_plan berth_plan;

typedef struct berth_plan_info {
    uint64_t block_bytes;
    uint64_t blocks;
    uint64_t allocations;     /* runs of neighbouring blocks in one memory */
    uint64_t misplaced_bytes; /* whose block is not their owner's; an estimate if sampled */
} berth_plan_info;

/* For any block size that gives up to 2^24 blocks. Each member is taken as a memory of its own. */
BERTH_API berth_status berth_plan_create(const berth_partition *partition, berth_shape shape,
                                         berth_grid_shape grid, uint64_t block_bytes,
                                         berth_plan **plan);

/* The plan that a composite place follows. Its blocks have the largest granularity among the
 * members, which is 2 MiB on an H100. */
BERTH_API berth_status berth_plan_create_at(berth_place composite, berth_shape shape,
                                            berth_plan **plan);

/* Null is ignored. */
BERTH_API void berth_plan_destroy(berth_plan *plan);

BERTH_API berth_status berth_plan_query_sized(const berth_plan *plan, berth_plan_info *info,
                                              size_t info_size);

static inline berth_status berth_plan_query(const berth_plan *plan, berth_plan_info *info)
{
    return berth_plan_query_sized(plan, info, sizeof *info);
}

BERTH_API berth_status berth_plan_owner(const berth_plan *plan, uint64_t block, uint32_t *member);

#endif
