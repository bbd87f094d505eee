/* Launched graphs on the timeline. Each node that is ready gets a runner: a stream of one
 * operation, which the checker does not know. */
#ifndef BERTH_PLACES_SIM_RUNNERS_H
#define BERTH_PLACES_SIM_RUNNERS_H

#include "places/sim/timeline.h"

/* Starts the launch at the head of the stream, which is due again when all its nodes are done. */
void sim_unfold(struct sim *sim, struct stream *stream);

/* sim_perform, for the head of a runner. */
void sim_runner_perform(struct sim *sim, struct stream *stream);

/* The runner's operation has been taken off it. */
void sim_runner_finish(struct sim *sim, struct stream *stream);

void sim_launch_release(struct sim *sim, const struct graph_launch *launch);

#endif
