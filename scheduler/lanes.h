/* Policies: which of a device's streams. They make no driver call. */
#ifndef BERTH_SCHEDULER_LANES_H
#define BERTH_SCHEDULER_LANES_H

#include "scheduler/scheduler.h"

enum {
    SPREAD_BURST = 128
};

/* Whether brief tasks that follow nothing share a stream. The start of a burst is spread out, in
 * case its tasks are not as brief as their kind used to be. */
static inline bool lanes_gather(const struct gpu *gpu)
{
    return gpu->pace.burst > SPREAD_BURST;
}

/* Goes by the needs, which must be the task's. */
struct stream *lane_for_task(struct gpu *gpu, const berth_task *task, bool brief);
struct stream *lane_for_guest(struct gpu *gpu);

#endif
