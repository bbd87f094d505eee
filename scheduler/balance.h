/* Placement that looks at more than one task: dealing out those that no device has a claim to, and
 * moving ready tasks from a device that has too many. No driver call. */
#ifndef BERTH_SCHEDULER_BALANCE_H
#define BERTH_SCHEDULER_BALANCE_H

#include "scheduler/task.h"
#include "support/lull.h"

struct gpu;
struct scheduler;

/* Ready tasks that wait a moment for others, since placing them one by one would go wrong.
 *
 * Strays have no device yet, as their data are on none. They would go round the devices, and
 * neighbours would be parted. The rest count in the load where their data are, and are tempted to
 * leave. But other devices often look idle only because their own tasks come later. */
struct gathering {
    struct queue tasks;
    uint64_t count;
    struct lull lull;  /* of the count */
    double first_seen; /* zero until a dispatcher has seen them */
};

void gathering_add(struct scheduler *scheduler, berth_task *task);

/* For a dispatcher, while there are any. If more may come, it only lets go of the lock a moment. */
void gathering_place(struct scheduler *scheduler);

/* Gives some of the device's ready tasks to others, if it has over twice the load of any. Returns
 * whether it did. */
bool balance_shed(struct gpu *gpu);

#endif
