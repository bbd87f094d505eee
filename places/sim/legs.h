/* The links that a copy or fill takes. One that spans mappings has a leg for each memory. */
#ifndef BERTH_PLACES_SIM_LEGS_H
#define BERTH_PLACES_SIM_LEGS_H

#include "places/sim/timeline.h"

/* Enqueues a copy or fill that has been found sound. The bytes move as its last leg ends. */
CUresult sim_enqueue_legs(struct sim *sim, struct stream *stream, const struct copy *copy);

/* For a graph's node: all the bytes take the route of the first. */
struct operation sim_single_leg(struct sim *sim, const struct sim_device *device,
                                const struct copy *copy);

#endif
