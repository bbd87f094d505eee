/* Open tasks and leases: tasks whose body is the caller's own code. */
#ifndef BERTH_SCHEDULER_OPENING_H
#define BERTH_SCHEDULER_OPENING_H

#include "scheduler/scheduler.h"

struct opening {
    struct link link;
    struct scheduler *scheduler;
    berth_task *task;
    pthread_t owner;
    unsigned edition; /* of the owner's message, as the task was opened */
    bool on_callers_stream;
    struct venue own;   /* the caller's stream, or the host */
    struct loan *loan;  /* otherwise */
    struct queue waits; /* for the stream to issue first */
    struct op *return_wait;
};

/* The chore that readies the task and tells its waiter. */
berth_status opening_grant(struct scheduler *scheduler, berth_task *task);

/* Returns what was set aside for a task that will not be granted after all. */
void opening_give_back(struct scheduler *scheduler, berth_task *task);

/* Blocks until an admitted task is the caller's. If that fails, the task is gone. */
berth_status opening_begin(struct scheduler *scheduler, berth_task *task);

/* Takes over `failure`, which may be null. Lets go of the lock. */
void opening_end(struct scheduler *scheduler, berth_task *task, struct failure *failure);

#endif
