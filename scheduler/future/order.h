/* Policies: in which order the tasks to come should go. */
#ifndef BERTH_SCHEDULER_FUTURE_ORDER_H
#define BERTH_SCHEDULER_FUTURE_ORDER_H

#include "scheduler/future/outline.h"

struct resources {
    uint64_t room;       /* on the devices together */
    double upload_speed; /* likewise, in bytes a second */
    double concurrent_tasks;
};

/* Fills in `outline->order`, and the steps' urgency and inherited priority. Returns whether the
 * steps' data outgrow the room, in which case the order is one that moves few bytes. */
bool order_choose(struct outline *outline, struct resources resources);

#endif
