/* The parts of a datum that a member of a grid touches: its share, and the halo around that. */
#ifndef BERTH_RUNTIME_REACH_H
#define BERTH_RUNTIME_REACH_H

#include "scheduler/task.h"

/* For a dependency that has a reach. */
berth_status reach_check(const berth_dep *dep);

bool reach_has_halo(const berth_reach *reach);

/* The most boxes that reach_boxes can give. */
size_t reach_most_boxes(const berth_reach *reach);

/* For a share that is one box. The first is that box with the halo next to it, and the rest are
 * the parts that wrap round. Returns how many there are. */
size_t reach_boxes(const berth_data *data, const berth_share *share, const berth_reach *reach,
                   berth_box *boxes);

#endif
