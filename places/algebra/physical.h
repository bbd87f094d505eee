/* Physical memory for cuMemMap. `device` may be BERTH_ORDINAL_HOST, and `node` then NO_NODE. The
 * machine has a GPU, and both have been checked. Nothing need be current. */
#ifndef BERTH_PLACES_ALGEBRA_PHYSICAL_H
#define BERTH_PLACES_ALGEBRA_PHYSICAL_H

#include "places/algebra/compound.h"

/* For the host with no node, the node nearest the first device. */
CUmemLocation physical_location(const berth_machine *machine, int device, int node);

/* Starts no device. */
berth_status physical_granularity(const berth_machine *machine, int device, int node,
                                  uint64_t *bytes);

/* Starts the device; for the host, none. */
berth_status physical_create(berth_machine *machine, int device, int node, uint64_t bytes,
                             CUmemGenericAllocationHandle *handle);

#endif
