/* Policies: which device and which memory. They make no driver call. */
#ifndef BERTH_SCHEDULER_PLACEMENT_H
#define BERTH_SCHEDULER_PLACEMENT_H

#include "scheduler/task.h"

struct scheduler;

/* The best estimate of a task's time. It is fixed from when the task is placed until it retires. */
static inline double placement_weight(const berth_task *task)
{
    const double unhinted = 20e-6;
    if (task->weight > 0)
        return task->weight;
    return task->seconds > 0 ? task->seconds : unhinted;
}

/* The same by the latest timings, for a task that may not be placed yet. */
double placement_estimate(const struct scheduler *scheduler, const berth_task *task);

/* The devices that can reach every device place that the task names; if possible, of those named.
 */
uint64_t placement_candidates(const struct scheduler *scheduler, const berth_task *task);

/* For a task that has become ready: chooses its device, if it has none, and counts it in the load
 * there. Returns false if the task was kept, to be placed with others (balance.h). */
bool placement_bind(struct scheduler *scheduler, berth_task *task);

/* Takes a task out of the load. */
void placement_unbind(struct scheduler *scheduler, const berth_task *task);

/* Puts a task that has been weighed, and is in no load, on a device. */
void placement_assign(struct scheduler *scheduler, berth_task *task, int device);

/* The same for a task that has its device, and is too brief to be worth weighing. */
void placement_assign_brief(struct scheduler *scheduler, berth_task *task);

/* The device where a task that is in no load would finish first, if it leaves its data only for a
 * clear gain. `home`, unless it is ON_ANY_DEVICE, is taken for where they are. */
int placement_device(const struct scheduler *scheduler, const berth_task *task, int home);

/* Whether the task may run on the device, and would find room without evicting. */
bool placement_suits(const struct scheduler *scheduler, const berth_task *task, int device);

/* Resolves MEMORY_OF_TASK and MEMORY_OF_HOST. From then on the task stays where it is. */
memory_id placement_memory(const struct scheduler *scheduler, berth_task *task,
                           const struct access *access);

#endif
