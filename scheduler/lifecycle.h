/* The bookkeeping of a job's life: admitted, ready, issued, retired. */
#ifndef BERTH_SCHEDULER_LIFECYCLE_H
#define BERTH_SCHEDULER_LIFECYCLE_H

#include "scheduler/scheduler.h"

enum {
    HANDFUL = 32
};

/* Gives the job its place in the program, after all that is in the inbox. */
void job_admit(struct scheduler *scheduler, struct job *job);
void admit_mail(struct scheduler *scheduler);

/* The same for a thread that looks for work. Automatic replay may hold some tasks back from it. */
void admit_mail_patiently(struct scheduler *scheduler);

/* Gives the next place in the program to a job that has left the inbox. */
void job_enter_next(struct scheduler *scheduler, struct job *job);

/* Admits a job that the scheduler has made for another's sake, at that one's place. */
void job_admit_beside(struct scheduler *scheduler, struct job *job, const struct job *served);

/* Gives an access of a ready task to another datum, where it may be blocked again. */
void task_move_access(struct scheduler *scheduler, struct access *access, berth_data *to,
                      berth_mode mode);

/* For a run of tasks so short that looking ahead gains nothing: admits only a handful at a time,
 * as `ready` runs dry, so that they are still in the cache when their turn comes. */
void admit_mail_sparingly(struct scheduler *scheduler, const struct job_queue *ready);

/* Puts a job that can go on in the queue of whoever carries it forward. */
void job_schedule(struct scheduler *scheduler, struct job *job);

/* Makes waits cover an open task, now that its caller has ended it. */
void task_count_as_pending(struct scheduler *scheduler, berth_task *task);

/* Counts a task whose body is about to start. */
void count_started(struct scheduler *scheduler, const berth_task *task);

/* Lets its successors go: the task has finished on the host, or streams order the rest. */
void task_issued(struct scheduler *scheduler, berth_task *task);

/* Reports its failure, if it has one, and frees it. */
void task_retire(struct scheduler *scheduler, berth_task *task);

/* Gives the task a failure of its own, unless that is null. Takes over the reference. Returns
 * whether it was the task's first. */
bool task_adopt_failure(struct scheduler *scheduler, berth_task *task, struct failure *failure);

/* What adopting does with a task's own failure, and retiring with that or the cause of its being
 * skipped. */
void failure_count(struct scheduler *scheduler, const berth_task *task, struct failure *failure);
void failure_announce(struct scheduler *scheduler, const berth_task *task, struct failure *failure);

/* Sees a task that leaves no work in any stream through to its end. */
void task_conclude(struct scheduler *scheduler, berth_task *task);

/* Lets go a task that was held back; see dependencies_unblock. */
void task_unblock(struct scheduler *scheduler, berth_task *task);

/* Takes a stuck task, which its caller has given up, out of the program. */
void task_abandon(struct scheduler *scheduler, berth_task *task);

/* For a job that is no longer pending. */
void job_finished(struct scheduler *scheduler, uint64_t serial, berth_group *group);

void group_drop(struct scheduler *scheduler, berth_group *group);

#endif
