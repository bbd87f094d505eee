/* Berth's own registrations of callers' pageable memory. They come and go with the data that ask
 * for them, so no other datum may take such memory for pinned. */
#ifndef BERTH_PLACES_PINNING_H
#define BERTH_PLACES_PINNING_H

#include "places/inspect.h"
#include "support/interval_tree.h"

struct pinning {
    struct interval range;
    struct device *device;
    void *address;
};

/* Returns whether the range is now registered. It is not if some of it already was. */
bool pinning_begin(struct device *device, void *address, uint64_t bytes, struct pinning *pinning);

/* Blocks until the device has run every kernel that it was given. */
void pinning_end(struct pinning *pinning);

/* inspect_memory, for memory that is to be relied on until further notice. */
berth_status inspect_lasting_memory(berth_machine *machine, const void *address, uint64_t bytes,
                                    struct whereabouts *whereabouts);

#endif
