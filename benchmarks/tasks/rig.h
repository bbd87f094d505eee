/* Berth as a contender: a board's words as data, and steps as tasks. */
#ifndef BENCHMARKS_TASKS_RIG_H
#define BENCHMARKS_TASKS_RIG_H

#include <berth/berth.h>

#include "benchmarks/tasks/contender.h"

typedef struct rig {
    berth_context *context;
    const board *board;
    berth_data **data;
    bool use_bodies; /* launch with <<<>>> in a `cuda` body, not through a descriptor */
    bool auto_replay;
    berth_kernel kernels[KERNELS];
} rig;

/* The state of each is a rig with a context of its own. Only the last, which uses descriptors, has
 * automatic replay on. */
extern const contender berth_with_descriptors;
extern const contender berth_with_bodies;
extern const contender berth_with_auto_replay;

/* Wraps the board's words into `data`, which has room for them. The context comes to own them. */
berth_status rig_wrap(rig *self);

/* berth_task_submit or berth_task_try_submit. */
typedef berth_status submitter(berth_context *context, const berth_task_desc *desc);

/* Submits until the workload ends or a task is not taken, and counts those that were. */
berth_status rig_submit(const rig *self, const workload *tasks, submitter *submit,
                        uint64_t *submitted);

#endif
