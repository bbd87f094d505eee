/* Open tasks and leases: tasks whose body is the caller's own code.
 *
 * The members of an open task on a grid are admitted together, which fixes their place in the
 * program, but each is held back until the one before it has ended. */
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
    bool forsaken;             /* nobody waits for it any longer, so it only passes its turn */
    struct failure *verdict;   /* what it then spoils its outputs with; may be null */
    struct activity *activity; /* if it is traced */
    struct watch *watch;       /* the simulator's, or null */
};

/* The chore that readies the task and tells its waiter. */
berth_status opening_grant(struct scheduler *scheduler, berth_task *task);

/* The member that is to be opened after this one, or null. */
berth_task *opening_next(const berth_task *task);

/* For a task whose caller has stopped waiting for it, and for the members after it. */
void opening_call_off(struct scheduler *scheduler, berth_task *task, berth_status why);

/* Has the members from `task` on, which are still held back, never opened. `task` may be null. They
 * spoil what they write with the failure, unless that is null. */
void opening_drop_members(struct scheduler *scheduler, berth_task *task, struct failure *failure);

/* Blocks until an admitted task is the caller's. If that fails, the task is gone. */
berth_status opening_begin(struct scheduler *scheduler, berth_task *task);

/* Takes over `failure`, which may be null. Lets go of the lock, and may leave chores to run. */
void opening_end(struct scheduler *scheduler, berth_task *task, struct failure *failure);

#endif
