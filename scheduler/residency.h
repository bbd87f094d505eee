/* Gives a task its working set, whole or not at all. */
#ifndef BERTH_SCHEDULER_RESIDENCY_H
#define BERTH_SCHEDULER_RESIDENCY_H

#include "scheduler/task.h"

struct scheduler;

/* Resolves and pins an instance for each access, and takes scratch and a status word. It may let
 * go of the lock, or return BERTH_NOT_READY, as instance_ensure does. */
berth_status residency_acquire(struct scheduler *scheduler, berth_task *task);

/* The same for a task with no extras, whose instances are known to be there. */
void residency_hold(struct scheduler *scheduler, berth_task *task);

/* Lets go of the instances and the scratch, which is free after `uses`. */
void residency_release(struct scheduler *scheduler, berth_task *task, struct stamp uses);

/* Undoes what a starved task has acquired so far, and with it the rest of its collective. */
void residency_withdraw(struct scheduler *scheduler, berth_task *task);

/* Marks the task's claims as ending only when its caller says so, or takes that back. */
void residency_lend(struct scheduler *scheduler, const berth_task *task, bool lent);

/* The number of claims that the task has on a device, with the rest of its collective. */
uint64_t residency_claims(const berth_task *task, int device);

#endif
