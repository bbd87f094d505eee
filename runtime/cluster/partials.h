/* Reductions across ranks. Each rank reduces into its own instance of the datum, which but for the
 * owner's starts with no value. Those partial results then go up a tree to the owner. */
#ifndef BERTH_RUNTIME_CLUSTER_PARTIALS_H
#define BERTH_RUNTIME_CLUSTER_PARTIALS_H

#include "runtime/cluster/cluster.h"

/* Before a task at the rank contributes. */
berth_status partials_join(struct cluster *cluster, berth_data *data, int rank);

berth_status partials_merge(struct cluster *cluster, berth_data *data);

/* Before anything else is done with the datum. */
static inline berth_status partials_close(struct cluster *cluster, berth_data *data)
{
    return data->sharing->is_reducing ? partials_merge(cluster, data) : BERTH_OK;
}

berth_status partials_close_all(struct cluster *cluster);

#endif
