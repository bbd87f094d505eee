/* Policies: which device, which stream and which memory. They make no driver call. */
#ifndef BERTH_SCHEDULER_PLACEMENT_H
#define BERTH_SCHEDULER_PLACEMENT_H

#include "scheduler/gpu.h"

/* What a task adds to the load of its device and stream. */
double placement_weight(const berth_task *task);

int placement_device(const struct scheduler *scheduler, const berth_task *task);

/* Goes by the needs, which must be the task's. */
struct stream *placement_stream(struct gpu *gpu, const berth_task *task, bool brief);
struct stream *placement_guest_stream(struct gpu *gpu);

/* Resolves MEMORY_OF_TASK and MEMORY_OF_HOST. */
memory_id placement_memory(const struct scheduler *scheduler, const berth_task *task,
                           const struct access *access);

#endif
