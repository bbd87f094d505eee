/* What the copies of arrays share with the others. */
#ifndef BERTH_PLACES_SIM_COPIES_H
#define BERTH_PLACES_SIM_COPIES_H

#include "places/sim/jobs.h"

/* Checks and enqueues or captures a copy, and blocks wherever CUDA may. */
CUresult sim_enqueue_copy(struct sim *sim, const char *call, struct copy copy, CUstream handle);

/* Checks a copy, and makes a graph's job of it. */
CUresult sim_copy_job(struct sim *sim, const char *call, const struct copy *copy, struct site site,
                      struct sim_job **job);

/* For a box that is not empty. */
CUresult sim_copy_of_box(struct sim *sim, const char *call, const CUDA_MEMCPY3D *box,
                         struct copy *copy);

/* Device memory must be the context's own, or of its device and no context. */
CUresult sim_check_holder(struct sim *sim, const char *call, const char *address,
                          CUcontext context);

/* Whether linear memory at the address may be said to have that type. */
bool sim_may_be(const struct sim *sim, CUmemorytype type, uintptr_t address);

static inline bool sim_fits_pitch(size_t pitch, size_t x, size_t width)
{
    return pitch <= SIM_MAX_PITCH && x <= pitch && width <= pitch - x;
}

#endif
