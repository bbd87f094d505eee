/* Raw allocations at composite places. The machine remembers each one's layout, since a caller who
 * frees it gives only its address and size. */
#ifndef BERTH_PLACES_ALGEBRA_MAPPED_H
#define BERTH_PLACES_ALGEBRA_MAPPED_H

#include "places/algebra/compound.h"

/* `bytes` is the shape's packed size, and not zero. */
berth_status mapped_allocate(const struct composite *composite, const berth_shape *shape,
                             uint64_t bytes, void **address);

/* Waits for the stream first. */
berth_status mapped_free(const struct composite *composite, void *address, uint64_t bytes,
                         berth_stream stream);

/* For the machine's closing. Memory that the caller never freed stays, as it does at any place. */
void mapped_forget_all(berth_machine *machine);

/* mosaic_admit for the allocation around an address that is in use, if there is one. */
berth_status mapped_admit(const void *address, const struct device *device);

#endif
