/* Tells whether a device's tasks are so brief that the host is what holds them up.
 *
 * Spreading dependent tasks over streams costs the host a record and a wait for each crossing.
 * That is free while the GPU has a backlog, and pure loss while it keeps up. So a kind of task
 * counts as brief once the GPU has kept up with a run of tasks that included it. But where the
 * launches themselves are slow, it pays to spread them, and to share the streams among threads. */
#ifndef BERTH_SCHEDULER_PACE_H
#define BERTH_SCHEDULER_PACE_H

#include "scheduler/task.h"

/* Cautious when zeroed. */
struct pace {
    uint64_t kinds;         /* a bit for each kind in the run, by hash */
    uint64_t run;           /* tasks that the GPU has kept up with */
    uint64_t run_start;     /* the tick at which it last fell behind */
    uint64_t burst;         /* tasks launched since the device last had nothing to do */
    unsigned setbacks;      /* each doubles the run that it takes to be believed */
    unsigned slow_launches; /* among the samples lately, less those that were not */
    unsigned shared_batches;
    bool adapts; /* it may change `shares` */
    bool shares; /* batches are for a crew */
};

bool pace_is_brief(const struct pace *pace, const berth_task *task);
void pace_note_retired(struct pace *pace, const berth_task *task);

/* Some task was still unfinished `seconds` after it was issued. */
void pace_note_lag(struct pace *pace, double seconds, uint64_t tick);

/* What a launch took a thread that was alone, or zero if none was timed. */
void pace_note_launch(struct pace *pace, double seconds);

/* For each batch that could be shared: whether to cut it to one launch, for such a sample. */
bool pace_wants_sample(struct pace *pace);

#endif
