/* Contexts, and each thread's stack of them. */
#ifndef BERTH_PLACES_SIM_CONTEXTS_H
#define BERTH_PLACES_SIM_CONTEXTS_H

#include "places/sim/state.h"

static inline CUresult sim_valid_device(const struct sim *sim, int ordinal)
{
    return ordinal >= 0 && ordinal < sim->model.devices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

/* Of a place that managed memory is sent to, or advised about. */
CUresult sim_valid_target(const struct sim *sim, CUmemLocation target);

/* A stale handle is a finding. */
CUresult sim_find_context(struct sim *sim, const char *call, CUcontext context,
                          struct sim_device **device);

/* The device whose context is current on this thread, or null. */
struct sim_device *sim_current(const struct sim *sim);

/* Null unless the context is a live green one. */
struct sim_green *sim_green_at(const struct sim *sim, CUcontext context);

/* The green context that is current on this thread, or null. */
struct sim_green *sim_current_green(const struct sim *sim);

/* sim_current, for a call that needs a live one: anything else is a finding. */
CUresult sim_need_context(struct sim *sim, const char *call, struct sim_device **device);

/* Also fails if that device has faulted. */
CUresult sim_need_healthy_context(struct sim *sim, const char *call, struct sim_device **device);

/* The last release resets the context, which would destroy whatever lives in it. */
CUresult sim_release_primary(struct sim *sim, const char *call, int ordinal);

/* Reports whatever is still alive, and frees the stacks. */
void sim_contexts_close(struct sim *sim);

#endif
