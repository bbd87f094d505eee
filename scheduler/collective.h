/* Collective tasks. A member that ran alone would wait for the others for ever, so all are planned
 * under one hold of the lock, which gives every outbox the same order, and one thread launches them
 * all, in one NCCL group. */
#ifndef BERTH_SCHEDULER_COLLECTIVE_H
#define BERTH_SCHEDULER_COLLECTIVE_H

#include "scheduler/scheduler.h"
#include "scheduler/team.h"

/* The chore of a collective whose members are all ready; any of them stands for it. It plans them
 * all, ends them all, or parks one. May let go of the lock. */
void collective_plan(struct scheduler *scheduler, berth_task *member);

static inline bool op_is_collective(const struct op *op)
{
    return op->type == OP_LAUNCH && task_collective(op->launch.task);
}

/* For an issuer that has issued all it can. If its outbox begins with a collective, and so now do
 * those of the other members, it launches that, letting go of the lock, and returns true. */
bool collective_arrive(struct gpu *gpu);

/* After a fault some member may never come, so the rest are freed, once. Returns whether that was
 * done now, with the lock let go. */
bool collectives_abort(struct scheduler *scheduler);

#endif
