/* The memories that a composite place draws on. */
#ifndef BERTH_PLACES_COMPOSITE_BACKING_H
#define BERTH_PLACES_COMPOSITE_BACKING_H

#include "places/composite/mosaic.h"

/* A tessera of no bytes in a member's memory. A host member that names no node takes the one near
 * the grid's first device. */
struct tessera backing_of(const struct grid *grid, uint32_t member);

static inline bool backing_is_same(const struct tessera *a, const struct tessera *b)
{
    return a->device == b->device && a->node == b->node;
}

/* Refuses members that cannot share one mapped range. Starts no device. */
berth_status backing_check_grid(const struct grid *grid);

/* The largest granularity among the members. */
berth_status backing_block_bytes(const struct grid *grid, uint64_t *bytes);

/* All the memory that the members have, used or not. */
uint64_t backing_capacity(const struct grid *grid);

#endif
