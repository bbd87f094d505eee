/* Keeps a device's link to the host busy, with the uploads that the plan needs soonest. Copies go
 * first come, first served, so only a short backlog is ever queued. */
#ifndef BERTH_SCHEDULER_FUTURE_PREFETCH_H
#define BERTH_SCHEDULER_FUTURE_PREFETCH_H

#include "scheduler/scheduler.h"

/* Whether the task lacks an upload that must wait its turn. If so it now waits in `gpu->hungry`. */
bool prefetch_holds_back(struct gpu *gpu, berth_task *task);

/* Queues uploads while the link has room. May let go of the lock. Returns whether it did anything.
 */
bool prefetch_step(struct gpu *gpu);

static inline bool prefetch_has_work(const struct gpu *gpu)
{
    return gpu->hungry.count || gpu->prefetched < gpu->scheduler->agenda.planned;
}

#endif
