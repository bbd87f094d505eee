/* Reserved addresses, and the physical memory that is mapped into them. */
#ifndef BERTH_PLACES_SIM_MAPPINGS_H
#define BERTH_PLACES_SIM_MAPPINGS_H

#include "places/sim/blocks.h"

/* The lowest mapping of a reservation that overlaps [begin, end), or null. */
static inline struct block *sim_mapping_within(const struct block *reservation, uintptr_t begin,
                                               uintptr_t end)
{
    return begin < end
               ? CONTAINER(sim_range_at(reservation->mappings, begin, end), struct block, range)
               : NULL;
}

/* What is wrong with an access that lies within a reservation, or null. */
const char *sim_mapping_misuse(const struct block *reservation, const struct access *access);

/* Drops whatever is still mapped, for a reservation that is going. */
void sim_drop_mappings(struct sim *sim, struct block *reservation);

#endif
