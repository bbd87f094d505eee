/* Policies: which of a device's streams. They make no driver call. */
#ifndef BERTH_SCHEDULER_LANES_H
#define BERTH_SCHEDULER_LANES_H

#include "scheduler/scheduler.h"

/* Goes by the needs, which must be the task's. */
struct stream *lane_for_task(struct gpu *gpu, const berth_task *task, bool brief);
struct stream *lane_for_guest(struct gpu *gpu);

#endif
