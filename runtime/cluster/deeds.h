/* This rank's part in a step: the jobs that it posts. Call these without the submission lock. */
#ifndef BERTH_RUNTIME_CLUSTER_DEEDS_H
#define BERTH_RUNTIME_CLUSTER_DEEDS_H

#include "runtime/cluster/cluster.h"

struct trip {
    int from, to;
    int32_t priority;
    bool takes_room; /* in the budget, so it waits for the copies that were dropped to make that */
};

/* Every rank calls it, and those at its ends post their parcels. Others need no `data`. */
berth_status deed_carry(struct cluster *cluster, berth_data *data, struct trip trip);

berth_status deed_discard(struct cluster *cluster, berth_data *data, bool makes_room);

/* Combines `partial` into `data`, by the reducer of that. */
berth_status deed_combine(berth_data *data, berth_data *partial);

/* Fails in the place of a task that was refused, with the calling thread's message. */
berth_status deed_fail(berth_context *context, const char *name, const berth_task_desc *desc,
                       berth_status status);

#endif
