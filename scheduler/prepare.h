/* Takes a ready task to the point where its body can start. */
#ifndef BERTH_SCHEDULER_PREPARE_H
#define BERTH_SCHEDULER_PREPARE_H

#include "scheduler/scheduler.h"

/* Acquires the working set and makes it coherent. May let go of the lock.
 *
 * BERTH_OK: the needs are the task's, and on the host they have all been met.
 * BERTH_NOT_READY: the task must wait for the obstacle.
 * Otherwise it cannot run. If that is for another's failure or a cancellation, `task->failure` is
 * set; if not, the calling thread's message says why. */
berth_status prepare_task(struct scheduler *scheduler, berth_task *task);

/* Deals with a compute task whose preparation did not succeed: it waits, or it ends. */
void prepare_set_aside(struct scheduler *scheduler, berth_task *task, berth_status status);

/* Prepares and commits a compute task on the host, or sets it aside. Returns whether it can run. */
bool prepare_on_host(struct scheduler *scheduler, berth_task *task, struct venue *venue);

/* Makes the job wait for the obstacle. It is scheduled again once that has gone. */
void job_park(struct scheduler *scheduler, struct job *job);

#endif
