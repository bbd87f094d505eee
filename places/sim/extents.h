/* A device's memory as one flat heap, in which each block takes the first hole that it fits. Until
 * a device is told to fragment, any free bytes will do, and these functions do nothing. */
#ifndef BERTH_PLACES_SIM_EXTENTS_H
#define BERTH_PLACES_SIM_EXTENTS_H

#include "places/sim/blocks.h"

bool sim_has_hole_for(const struct sim *sim, const struct block *plan);

/* There must be a hole. */
void sim_extent_take(struct sim *sim, struct block *block);

/* The block may have given it already. */
void sim_extent_give(struct sim *sim, struct block *block);

#endif
