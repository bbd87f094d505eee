/* A copy to or from a composite is cut into legs, each of which crosses one link. */
#ifndef BERTH_SCHEDULER_LEGS_H
#define BERTH_SCHEDULER_LEGS_H

#include "scheduler/route.h"

struct leg {
    struct box_copy copy;
    struct terminal to, from;
};

typedef void leg_visitor(void *state, const struct leg *leg);

/* Visits the legs of a copy with the extents of a box. Most have just one. */
void legs_visit(struct scheduler *scheduler, struct spot to, struct spot from,
                const struct span *box, leg_visitor *visit, void *state);

#endif
