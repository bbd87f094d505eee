/* Threads that help a dispatcher to issue a batch, each taking whole lanes of it. A call into a
 * library such as cuBLAS keeps a thread for 10 µs or more, but calls on different streams overlap.
 *
 * The dispatcher works through the lanes too, so it never waits for a thread to wake. The crew
 * belongs to whoever has that role, and is used without the scheduler's lock. */
#ifndef BERTH_SCHEDULER_CREW_H
#define BERTH_SCHEDULER_CREW_H

#include "places/device.h"
#include "scheduler/stamp.h"
#include "support/thread.h"

enum {
    MOST_LAUNCHERS = ORDINARY_LANES
};

typedef void lane_work(void *batch, unsigned lane);

/* Set `device` and `size`, and zero the rest. Threads start when they are first needed. */
struct crew {
    struct device *device;
    unsigned size; /* with the dispatcher */
    unsigned started;
    struct launcher {
        struct crew *crew;
        pthread_t thread;
        struct bell bell;
    } launchers[MOST_LAUNCHERS - 1];

    lane_work *work;
    void *batch;
    _Atomic uint64_t unclaimed, unfinished; /* lanes */
    struct bell finished;
    atomic_bool stopping;
};

/* Blocks until the work has been done for each lane. */
void crew_share(struct crew *crew, uint64_t lanes, lane_work *work, void *batch);

void crew_stop(struct crew *crew);

#endif
