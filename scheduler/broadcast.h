/* Sends a datum to several devices. Among peers each takes a part from the source and they exchange
 * the parts, so a byte leaves its source once and every link works at the same time. The parts are
 * regions, so a broadcast that has to wait finds where it stopped by what is valid. */
#ifndef BERTH_SCHEDULER_BROADCAST_H
#define BERTH_SCHEDULER_BROADCAST_H

#include "scheduler/task.h"

struct scheduler;

/* A prefetch with an access to one box of one datum for each of several devices. */
static inline bool task_is_broadcast(const berth_task *task)
{
    return task->job.type == JOB_PREFETCH && task->access_count > 1;
}

/* As coherence_fetch, but passes over the accesses that have no instance. */
berth_status broadcast_fetch(struct scheduler *scheduler, berth_task *task, berth_data **relay);

#endif
