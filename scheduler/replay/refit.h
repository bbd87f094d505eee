/* Changing a built graph to suit its segment's present arguments and addresses, where that is only
 * a matter of kernels' parameters. */
#ifndef BERTH_SCHEDULER_REPLAY_REFIT_H
#define BERTH_SCHEDULER_REPLAY_REFIT_H

#include "scheduler/replay/graph.h"

/* Whether the segment's graph can be launched as it is. */
bool graph_fits(const struct segment *segment);

/* How many steps would have to be changed, or NO_INDEX if it must be built again. */
uint32_t refit_count(const struct scheduler *scheduler, const struct segment *segment);

/* For a segment that has such a count. If this fails, the graph is ruined. Call it with the
 * studio's lock, and without the scheduler's. */
berth_status refit(struct scheduler *scheduler, struct segment *segment);

#endif
