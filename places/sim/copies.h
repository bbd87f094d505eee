/* What the copies of arrays share with the others. */
#ifndef BERTH_PLACES_SIM_COPIES_H
#define BERTH_PLACES_SIM_COPIES_H

#include "places/sim/timeline.h"

/* Checks and enqueues a copy, and blocks wherever CUDA may. */
CUresult sim_enqueue_copy(struct sim *sim, const char *call, struct copy copy, CUstream handle);

/* Device memory must be the context's own, or of its device and no context. */
CUresult sim_check_holder(struct sim *sim, const char *call, const char *address,
                          CUcontext context);

static inline bool sim_fits_pitch(size_t pitch, size_t x, size_t width)
{
    return pitch <= SIM_MAX_PITCH && x <= pitch && width <= pitch - x;
}

#endif
