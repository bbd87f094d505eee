/* Which member gets each block of an array. */
#ifndef BERTH_PLACES_COMPOSITE_PLAN_H
#define BERTH_PLACES_COMPOSITE_PLAN_H

#include "places/composite/deal.h"

#include <berth/composite.h>

struct berth_plan {
    berth_plan_info info;
    uint16_t owners[];
};

/* Takes each member as a memory of its own. `block_bytes` is not zero. */
berth_status plan_make(const struct deal *deal, uint64_t block_bytes, berth_plan **plan);

#endif
