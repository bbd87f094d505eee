/* Where a task's data are, and what it would take to bring them elsewhere. No driver call. */
#ifndef BERTH_SCHEDULER_LOCALITY_H
#define BERTH_SCHEDULER_LOCALITY_H

#include "scheduler/task.h"

struct scheduler;

/* What a task would lack on a device, or on the host. */
struct shortfall {
    double seconds; /* of copies, and of waits for other devices */
    uint64_t bytes; /* of its inputs */
    uint64_t room;  /* for new instances */
};

struct locality {
    double inputs_ready; /* seconds until its predecessors finish, with nothing else to run */
    uint64_t input_bytes;
    uint64_t own_bytes; /* of those: on some device, and not read in full by other tasks too */
    bool updates_host_data;
    struct shortfall on_host;
    struct shortfall on[MAX_DEVICES];
};

/* Those of the candidates that hold what the task writes, or zero. Where that is scattered, the
 * earlier dependency counts. */
uint64_t locality_owners(const berth_task *task, uint64_t candidates);

void locality_find(const struct scheduler *scheduler, const berth_task *task, uint64_t candidates,
                   struct locality *found);

#endif
