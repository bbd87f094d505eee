/* From a recording's lines to steps. Each task gets its device, and a reduction becomes ordinary
 * tasks: copies are set to the identity, updated, and merged into the target. */
#ifndef BERTH_RUNTIME_REPLAY_LOWERING_H
#define BERTH_RUNTIME_REPLAY_LOWERING_H

#include "runtime/replay/recording.h"
#include "scheduler/replay/segment.h"

/* Empty when zeroed. */
struct lowered {
    VECTOR(struct step) steps;   /* with no task, for a line that must be submitted as it is */
    VECTOR(uint32_t) lines;      /* by step; NO_INDEX for a task of Berth's own */
    VECTOR(berth_data *) copies; /* for whoever uses the steps to destroy */
};

/* Adds to the steps that are there, which stand for no line. Those whose tasks are `on` auto go to
 * `device`, unless that is ON_ANY_DEVICE. */
berth_status lower(berth_recording *recording, int device, struct lowered *lowered);

/* Takes over the task, even if this fails; and null counts as a failure. */
berth_status lowered_add(struct lowered *lowered, berth_task *task, int device, uint32_t line);

/* Leaves the copies alone. */
void lowered_destroy(struct lowered *lowered);

/* Whether the task merges a copy into its first datum. */
static inline bool task_merges(const berth_task *task)
{
    return task->auxiliary && task->access_count == 2;
}

/* A task that sets the datum to its reducer's identity. Null if memory has run out. */
berth_task *identity_task_new(berth_data *data, int device);

#endif
