/* Policies: which of a device's streams. They make no driver call. */
#ifndef BERTH_SCHEDULER_LANES_H
#define BERTH_SCHEDULER_LANES_H

#include "scheduler/scheduler.h"

/* Goes by the needs, which must be the task's. */
struct stream *lane_for_task(struct gpu *gpu, const berth_task *task, bool brief);

/* The CUDA stream in which the lane is to run the task. */
struct venue *lane_venue(struct stream *stream, const berth_task *task);

struct stream *lane_for_guest(struct gpu *gpu);

#endif
