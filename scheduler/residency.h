/* Gives a task its working set, whole or not at all, evicting what it must.
 *
 * Functions that take a job may let go of the lock, and return BERTH_NOT_READY with the obstacle
 * set when the job must wait. Calling them again takes up where they stopped. */
#ifndef BERTH_SCHEDULER_RESIDENCY_H
#define BERTH_SCHEDULER_RESIDENCY_H

#include "scheduler/task.h"

struct scheduler;

/* Resolves and pins an instance for each access, and takes scratch and a status word. */
berth_status residency_acquire(struct scheduler *scheduler, berth_task *task);

/* Lets go of the instances and the scratch, which is free after `uses`. */
void residency_release(struct scheduler *scheduler, berth_task *task, struct stamp uses);

/* Undoes what a starved task has acquired so far. */
void residency_withdraw(struct scheduler *scheduler, berth_task *task);

/* Marks the task's claims as ending only when its caller says so, or takes that back. */
void residency_lend(struct scheduler *scheduler, const berth_task *task, bool lent);

/* The number of claims that the task has on a memory. */
uint64_t residency_claims(const berth_task *task, memory_id memory);

/* Makes sure that the datum has an instance in the memory. */
berth_status instance_ensure(struct scheduler *scheduler, const struct job *job, berth_data *data,
                             memory_id memory);

void instance_set_kept(struct scheduler *scheduler, struct instance *instance, bool kept);

/* Moves the datum's own instances to the cache, whatever they hold. */
void instances_drop(struct scheduler *scheduler, berth_data *data, bool kept_too);

#endif
