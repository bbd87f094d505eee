/* CUDA arrays, and copies that have one as an end. */
#ifndef BERTH_PLACES_ARRAY_H
#define BERTH_PLACES_ARRAY_H

#include "places/box.h"
#include "places/passage.h"

struct berth_array {
    berth_machine *machine;
    bool owned;
    berth_array_info info;
};

/* The box is checked and not empty, and the passage is not yet open. */
berth_status array_copy(struct passage passage, const struct box *box);

#endif
