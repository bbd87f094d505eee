/* Closing a reduction. Its copies are merged in pairs: on each device, then among peers, nearest
 * first, and last where a copy must pass through the host. */
#ifndef BERTH_SCHEDULER_MERGING_H
#define BERTH_SCHEDULER_MERGING_H

#include "scheduler/reduction.h"

/* For a task that `reduces`, and is ready. If it is a closer with its merges still to plan, this
 * plans them and places it. Returns whether it is still ready. */
bool merging_plan(struct scheduler *scheduler, berth_task *task);

#endif
