/* CPU workers, which share one queue of ready tasks.
 *
 * A worker is running a body, looking for work, keeping watch, or resting. The one on watch hears
 * of new work and joins in unless others have it covered, after rousing the next to take its
 * place. For tiny bodies one worker is fastest, since more would only contend for the lock. */
#ifndef BERTH_SCHEDULER_WORKERS_H
#define BERTH_SCHEDULER_WORKERS_H

#include "scheduler/task.h"

#include <berth/network.h>

struct scheduler;

struct worker {
    struct scheduler *scheduler;
    struct link resting;
    struct venue venue;
    struct bell bell;
    bool has_thread;
    pthread_t thread;
    unsigned bodies;
    struct activity *activity; /* of the task that it has taken, if that is traced */

    /* In virtual time, where it has no thread. */
    berth_task *task;
    double busy_since, busy_until;
};

struct workers {
    struct job_queue ready;
    struct worker *all;
    unsigned count;
    unsigned awake, looking;
    unsigned tiny_samples; /* in a row */
    uint64_t finished;
    uint64_t weighed; /* tasks placed here that have not retired, once there are hybrid ones */
    double load;      /* their estimated seconds */
    struct worker *watch;
    bool watch_napping; /* it hears its own bell then, and not the mail */
    struct list resting;

    char gap1[CACHE_LINE];
    atomic_uint news; /* changes when there is a ready task, for those that are looking */
    char gap2[CACHE_LINE];
    struct bell mail;
    char gap3[CACHE_LINE];
};

/* Call these two without the lock, the first once `count` is set, and the second once the
 * scheduler is stopping. */
berth_status workers_start(struct scheduler *scheduler, berth_node_share cores);
void workers_stop(struct scheduler *scheduler);

/* Sees to it that some worker will look at the ready queue. */
void workers_call(struct workers *workers);

/* The next task that can start, or null, for a worker that counts as looking. May let go of the
 * lock. */
berth_task *worker_take(struct worker *worker);

/* Takes over `failure`, which may be null. `seconds` is what the body took, or NAN if unknown. */
void worker_finish(struct worker *worker, berth_task *task, struct failure *failure,
                   double seconds);

#endif
