/* Putting a launch's steps in its place, as ordinary tasks. That is how replay deals with whatever
 * a graph cannot: spoiled inputs, cancellation, a lack of room, and a graph that is not there. */
#ifndef BERTH_SCHEDULER_REPLAY_UNROLL_H
#define BERTH_SCHEDULER_REPLAY_UNROLL_H

#include "scheduler/task.h"

struct scheduler;

/* For a launch that is ready, and in no queue. It then counts as issued, and is left to retire. A
 * loop leaves nothing in its place, and the thread that waits for it must run it instead. */
void unroll(struct scheduler *scheduler, berth_task *task);

#endif
