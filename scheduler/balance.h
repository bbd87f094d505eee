/* Placement that looks at more than one task: dealing out those that no device has a claim to, and
 * moving ready tasks from a device that has too many. No driver call. */
#ifndef BERTH_SCHEDULER_BALANCE_H
#define BERTH_SCHEDULER_BALANCE_H

#include "scheduler/task.h"

struct gpu;
struct scheduler;

/* Ready tasks whose data are on no device. Placed one by one they would go round the devices, and
 * neighbours would be parted. So they gather for a moment, and are dealt in runs. */
struct strays {
    struct queue tasks;
    bool grew;
    double first_seen, last_grew; /* zero until a dispatcher has seen them */
};

void strays_add(struct scheduler *scheduler, berth_task *task);

/* Deals them out, unless more are still coming. For a dispatcher, while there are any. */
void strays_deal(struct scheduler *scheduler);

/* Gives some of the device's ready tasks to others, if it has over twice the load of any. Returns
 * whether it did. */
bool balance_shed(struct gpu *gpu);

#endif
