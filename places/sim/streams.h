/* Finding a call's stream, and ordering one stream after another. */
#ifndef BERTH_PLACES_SIM_STREAMS_H
#define BERTH_PLACES_SIM_STREAMS_H

#include "places/sim/state.h"

/* `green` may be null. */
CUresult sim_create_stream(struct sim *sim, struct sim_device *device, struct sim_green *green,
                           bool blocking, int priority, CUstream *handle);

/* Resolves a handle, the default streams' too. A stale one is a finding. */
CUresult sim_find_stream(struct sim *sim, const char *call, CUstream handle,
                         struct stream **stream);

/* Orders the stream's next operation behind the barrier between a legacy stream and the blocking
 * streams of its context. Fails if a capture bars the stream. */
CUresult sim_pass_barrier(struct sim *sim, struct stream *stream);

/* Both of those, for a call that fails on a faulted device. */
CUresult sim_use_stream(struct sim *sim, const char *call, CUstream handle, struct stream **stream);

/* The same, for work that needs the stream's context to be current. */
CUresult sim_use_current_stream(struct sim *sim, const char *call, CUstream handle,
                                struct stream **stream);

/* Orders the stream's next operation after a point, and what `clock` says comes before that. */
CUresult sim_order_after(struct sim *sim, struct stream *stream, struct point point,
                         const struct clock *clock);

/* Waits for a point, and lets the host see it and what `clock` says comes before it. */
CUresult sim_synchronize(struct sim *sim, struct point point, const struct clock *clock);

void sim_streams_close(struct sim *sim);

#endif
