/* Dependency inference. Each datum queues its accesses in program order. An access follows the
 * latest earlier one that it conflicts with, and looks again when that one leaves. So the graph
 * needs no storage of its own, and the queue shows each datum's future. */
#ifndef BERTH_SCHEDULER_DEPENDENCIES_H
#define BERTH_SCHEDULER_DEPENDENCIES_H

#include "scheduler/task.h"

/* Queues the task's accesses. Returns whether it is ready. */
bool dependencies_enter(berth_task *task);

/* For a task that was admitted with one `blocked_accesses` to spare: takes that back. Returns
 * whether it is ready. */
bool dependencies_unblock(berth_task *task);

/* Stops a blocked task from following anything. It may then only leave. */
void dependencies_unfollow(berth_task *task);

/* Removes them, and adds to `ready` the tasks that have nothing left to follow. */
void dependencies_leave(berth_task *task, struct queue *ready);

/* The same for one access, which then joins the queue of another datum. */
void dependencies_move(struct access *access, berth_data *to, berth_mode mode, struct queue *ready);

/* Queues a task that waits for something besides its leaders: first, if it outranks the first. */
void dependencies_wait_in(struct queue *queue, berth_task *task);

/* Marks the task `stuck` and adds it to the chain, with the rest of its collective. */
void dependencies_add_stuck(struct task_chain *stuck, berth_task *task);

/* The same for each task in a queue of jobs. */
void dependencies_add_all_stuck(struct task_chain *stuck, const struct queue *jobs);

/* Adds to a chain of stuck tasks all that follows them, marked `stuck` too. A task that follows
 * some other task at present is found only once that one has left. */
void dependencies_find_stuck(struct task_chain *stuck);

/* For a queued access: whether an earlier one of its task names the same datum. */
static inline bool access_is_repeat(const struct access *access)
{
    const berth_task *task = access_task(access);
    const struct access *previous = CONTAINER(access->link.previous, struct access, link);
    return task->repeats && previous && access_task(previous) == task;
}

#endif
