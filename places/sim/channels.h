/* The channels that copies and kernels run through, and how they share them. */
#ifndef BERTH_PLACES_SIM_CHANNELS_H
#define BERTH_PLACES_SIM_CHANNELS_H

#include "places/sim/timeline.h"

void sim_channels_init(struct sim *sim);

/* Each end is a device's ordinal or SIM_HOST. */
struct route sim_route(struct sim *sim, int from, int to, bool pageable);

/* The seconds that the operation takes with its channels to itself. */
double sim_time_alone(const struct operation *operation);

/* Sets the head of the stream running. */
void sim_channels_run(struct sim *sim, struct stream *stream, double work);

/* Gives the running operations that contend with the head of `changed` their rates, and the due
 * times that follow. Kernels are served in order of priority, and equals get weighted max-min fair
 * shares.
 */
void sim_channels_divide(struct sim *sim, const struct stream *changed);

#endif
