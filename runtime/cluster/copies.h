/* Which ranks hold copies of a datum. These are for a step, and a datum with no open reduction. */
#ifndef BERTH_RUNTIME_CLUSTER_COPIES_H
#define BERTH_RUNTIME_CLUSTER_COPIES_H

#include "runtime/cluster/cluster.h"

enum {
    NO_RANK = -2
};

/* Has the value at the rank, for a task there. */
berth_status copies_fetch(struct cluster *cluster, berth_data *data, int rank, int32_t priority);

/* Keeps the rank's copy from being dropped in this step. Returns whether it has one. */
bool copies_note_use(struct cluster *cluster, const berth_data *data, int rank);

/* Has the value outside the budget, at a rank or at BERTH_EVERY_RANK. */
berth_status copies_gather(struct cluster *cluster, berth_data *data, int rank);

/* For a write by a task at the rank: the owner gets the value, and other copies go. */
berth_status copies_note_write(struct cluster *cluster, berth_data *data, int rank,
                               int32_t priority);

/* Forgets all copies, and discards this rank's unless it is `spared`, which may be NO_RANK. */
berth_status copies_drop(struct cluster *cluster, berth_data *data, int spared);

#endif
