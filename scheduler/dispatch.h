/* A device's dispatcher: plans ready tasks into streams, issues them and polls. */
#ifndef BERTH_SCHEDULER_DISPATCH_H
#define BERTH_SCHEDULER_DISPATCH_H

#include "scheduler/scheduler.h"

/* One round, which lets go of the lock. Returns whether it got anything done. */
bool dispatch_step(struct gpu *gpu);

/* Puts a task that has just been prepared in a stream. */
void dispatch_plan_launch(struct gpu *gpu, berth_task *task, bool brief);

/* Has the device's tasks look again at limits that `scheduler->hurry` lifts. */
void dispatch_hurry(struct gpu *gpu);

/* Whether the device has work whose end only polling will show, or tasks are held back. */
static inline bool dispatch_is_polling(const struct gpu *gpu)
{
    return gpu->marked_lanes | gpu->unmarked_lanes | gpu->scheduler->automatic.held_count;
}

#endif
