/* A worker that is looking for tasks takes the courier's role, so that news from another rank needs
 * no other thread. Both functions let go of the lock. */
#ifndef BERTH_SCHEDULER_COURIER_STAND_IN_H
#define BERTH_SCHEDULER_COURIER_STAND_IN_H

#include "scheduler/scheduler.h"

/* As courier_step. */
bool stand_in_step(struct scheduler *scheduler);

/* Takes such steps for a while. Returns whether work may have come. */
bool stand_in_search(struct scheduler *scheduler);

#endif
