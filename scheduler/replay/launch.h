/* A launch is one task that stands for all the steps of a segment. It has an access for each slot,
 * so it is ordered, given room and made coherent as any task is. Where it cannot go as a whole, it
 * is unrolled. Call these with the lock, unless they say otherwise. */
#ifndef BERTH_SCHEDULER_REPLAY_LAUNCH_H
#define BERTH_SCHEDULER_REPLAY_LAUNCH_H

#include "scheduler/replay/segment.h"

struct gpu;
struct stream;

/* New arguments for a step. A block of the heap. */
struct change {
    struct node node;
    uint32_t step;
    char args[];
};

/* In the simulator: how a move's body went. */
struct twin_outcome {
    berth_task *stand_in;
    struct failure *failure;
};

struct launch {
    struct segment *segment;
    struct queue changes;
    uint64_t most_turns; /* of a loop */
    bool ordered;        /* its graph, from the workshop */

    /* From when it is about to be issued. */
    struct graph *graph;
    struct instance *report;
    struct twin_outcome *twins;
    struct queue old_stand_ins;
    uint64_t turns; /* that ran, once it has landed */

    /* By slot: the failure of the writer of what it read, if that was found too late. */
    struct failure *causes[];
};

static inline struct launch *task_launch(const berth_task *task)
{
    return task->extras ? task->extras->launch : NULL;
}

/* How many of the window's places a task takes. */
static inline uint64_t task_window_places(const berth_task *task)
{
    if (!task->in_window)
        return 0;
    return task_launch(task) ? task_launch(task)->segment->steps.count : 1;
}

/* It takes a reference to the segment. Null if memory has run out. Needs no lock. */
berth_task *launch_new(struct segment *segment);

/* For one that was never posted, while the caller still holds the segment. Needs no lock. */
void launch_take_back(berth_task *task);

/* Counts its tasks as submitted. */
void launch_note_admitted(struct scheduler *scheduler, const berth_task *task);

/* For a ready launch, in place of prepare_task. Returns whether it is to go in a stream now; if
 * not, it has been seen to. May let go of the lock. */
bool launch_prepare(struct scheduler *scheduler, berth_task *task);

/* In place of coherence_commit, for one that was just given the stream's latest tick. It takes a
 * tick for each step, so that each write has a version of its own. Returns its stamp. */
struct stamp launch_commit(struct scheduler *scheduler, berth_task *task, struct stream *stream);

/* In place of body_launch, so without the lock. */
struct failure *launch_issue(const struct device *device, berth_task *task);

/* As it retires. Returns its segment, to be dropped once the task is gone. */
struct segment *launch_release(struct scheduler *scheduler, berth_task *task);

#endif
