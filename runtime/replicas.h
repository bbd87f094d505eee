/* Broadcasts, which go ahead of the tasks that read at replicated places. A broadcast is a hint:
 * without it, each task would fetch its own copy. Call these with the submission lock. */
#ifndef BERTH_RUNTIME_REPLICAS_H
#define BERTH_RUNTIME_REPLICAS_H

#include "runtime/draft.h"

/* A prefetch to each of the devices, or null if memory has run out. `box` may be null. */
berth_task *replicas_new_broadcast(berth_data *data, const berth_box *box, uint64_t devices);

/* Posts one for a dependency that has been checked, unless an earlier one serves. `readers` is the
 * grid whose members all read it, or null. */
void replicas_send(const berth_dep *dep, const struct grid *readers);

/* The same for each dependency of a task that is not on a grid. */
void replicas_send_all(const struct draft *draft);

#endif
