/* Where graphs are built and destroyed: on a thread of their own, started when first needed, since
 * that takes tens of microseconds a node. Call these with the lock. */
#ifndef BERTH_SCHEDULER_REPLAY_WORKSHOP_H
#define BERTH_SCHEDULER_REPLAY_WORKSHOP_H

#include "scheduler/task.h"
#include "support/thread.h"

struct scheduler;
struct graph;
struct studio;

struct workshop {
    struct queue orders;          /* launches whose segments need a graph */
    struct queue graphs, studios; /* to destroy */
    bool has_thread;
    pthread_t thread;
    struct bell bell;
};

berth_status workshop_open(struct scheduler *scheduler);

/* Has an open workshop give the launch's segment a graph for its addresses, or a setback. Then the
 * launch is scheduled again; or retired, if it has been unrolled. */
void workshop_order(struct scheduler *scheduler, berth_task *launch);

/* Each drops a reference, and ignores null. */
void workshop_drop_graph(struct scheduler *scheduler, struct graph *graph);
void workshop_drop_studio(struct scheduler *scheduler, struct studio *studio);

/* Does one job, letting go of the lock. Returns whether there was any. */
bool workshop_step(struct scheduler *scheduler);

/* Call it without the lock, once the scheduler is stopping and every segment is gone. */
void workshop_close(struct scheduler *scheduler);

#endif
