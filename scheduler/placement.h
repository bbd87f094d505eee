/* Policies: which device and which memory. They make no driver call. */
#ifndef BERTH_SCHEDULER_PLACEMENT_H
#define BERTH_SCHEDULER_PLACEMENT_H

#include "scheduler/gpu.h"

/* What a task adds to the load of its device and stream. */
double placement_weight(const berth_task *task);

int placement_device(const struct scheduler *scheduler, const berth_task *task);

/* Resolves MEMORY_OF_TASK and MEMORY_OF_HOST. */
memory_id placement_memory(const struct scheduler *scheduler, const berth_task *task,
                           const struct access *access);

#endif
