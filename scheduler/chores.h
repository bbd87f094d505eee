/* The jobs that run no body: prefetches, write-backs, discards, releases, the granting of open
 * tasks and the planning of collectives. Whichever thread makes one ready also carries it out,
 * before it rests. */
#ifndef BERTH_SCHEDULER_CHORES_H
#define BERTH_SCHEDULER_CHORES_H

#include "scheduler/lifecycle.h"

/* These may let go of the lock. */
void chore_run(struct scheduler *scheduler, struct job *job);
void chores_run_all(struct scheduler *scheduler);

/* Returns whether there were any. */
static inline bool chores_run(struct scheduler *scheduler)
{
    bool any = scheduler->chores.count;
    if (any)
        chores_run_all(scheduler);
    return any;
}

/* The same on a caller's thread outside a wait, which is not yet exempt from captures. */
static inline void chores_run_as_guest(struct scheduler *scheduler)
{
    if (!scheduler->chores.count)
        return;
    CUstreamCaptureMode mode = captures_disregard(scheduler->machine->driver);
    chores_run_all(scheduler);
    captures_regard(scheduler->machine->driver, mode);
}

/* Wakes a thread for chores that the caller must not run itself. Needs no lock. */
static inline void chores_delegate(struct scheduler *scheduler)
{
    bell_ring(scheduler->devices ? &scheduler_first_gpu(scheduler)->dispatcher.bell
                                 : &scheduler->workers.mail);
}

#endif
