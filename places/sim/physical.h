/* The memory that cuMemCreate makes. It is a stretch of one sparse, nameless file, so it keeps its
 * bytes wherever it is mapped, and costs only the pages that are touched. */
#ifndef BERTH_PLACES_SIM_PHYSICAL_H
#define BERTH_PLACES_SIM_PHYSICAL_H

#include "places/sim/state.h"

enum {
    SIM_HOST_GRANULARITY = 2 << 20
};

/* Lasts until it has been released and its last mapping is gone. */
struct physical {
    struct sim_device *device; /* null on the host */
    uint64_t bytes, granularity;
    uint64_t offset; /* in the file */
    uint64_t references;
};

/* A stale handle is a finding. */
CUresult sim_find_physical(struct sim *sim, const char *call, CUmemGenericAllocationHandle handle,
                           struct physical **physical);

/* Puts it over reserved addresses, and takes a reference. False if the real host refuses. */
bool sim_physical_map(struct sim *sim, struct physical *physical, uintptr_t address);
void sim_physical_release(struct sim *sim, struct physical *physical);

/* Reports the handles that were never released. */
void sim_report_leaked_physical(struct sim *sim);
void sim_physical_close(struct sim *sim);

#endif
