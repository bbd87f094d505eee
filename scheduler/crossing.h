/* Planning the copy of a box of one datum, from wherever it is valid, into an instance of another.
 * BERTH_NOT_READY means that the job must wait for the obstacle and call again. */
#ifndef BERTH_SCHEDULER_CROSSING_H
#define BERTH_SCHEDULER_CROSSING_H

#include "scheduler/errand.h"
#include "scheduler/task.h"

struct scheduler;

struct crossing {
    struct errand errand;
    berth_data *from;
    const struct span *box; /* the parts of it that have no value are left out */
    const struct instance *to;
    char *address; /* in that, of the box's first element */
};

/* Brings to the host what has no direct route. `*relay` is set, and BERTH_NOT_READY returned, if
 * that datum first needs a pinned instance. */
berth_status crossing_open_routes(struct scheduler *scheduler, const struct crossing *crossing,
                                  berth_data **relay);

/* Plans all of it or none. The needs must be those of writing the destination. */
berth_status crossing_plan(struct scheduler *scheduler, const struct crossing *crossing,
                           struct stamp *when);

#endif
