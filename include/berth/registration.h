/* Pinning host memory that the caller already has, so that copies of it are fast and asynchronous.
 * Copies and fills may cross the edges of registrations, whoever made them. */
#ifndef BERTH_REGISTRATION_H
#define BERTH_REGISTRATION_H

#include <berth/foreign_context.h>
#include <berth/view.h>

typedef struct berth_registration berth_registration;

typedef struct berth_registration_desc {
    berth_machine *machine BERTH_ZERO;
    berth_view memory BERTH_ZERO;               /* needs no alignment */
    berth_cuda_context cuda_context BERTH_ZERO; /* by default the primary one of a device in use */
    berth_switch portable BERTH_ZERO;           /* pinned for every CUDA context; on by default */
    berth_switch mapped BERTH_ZERO; /* a pointer query gives kernels an address; on by default */
    berth_switch read_only
        BERTH_ZERO; /* to devices, as a read-only mapping needs; off by default */
    berth_switch io_memory BERTH_ZERO; /* it belongs to another PCIe device; off by default */
} berth_registration_desc;

BERTH_API berth_status berth_registration_create_sized(const berth_registration_desc *desc,
                                                       size_t desc_size,
                                                       berth_registration **registration);

/* Memory of which a byte is already pinned, or is CUDA's, is refused with BERTH_ERROR_INVALID. With
 * no GPU or no bytes there is nothing to pin, and the handle is null. */
static inline berth_status berth_registration_create(const berth_registration_desc *desc,
                                                     berth_registration **registration)
{
    return berth_registration_create_sized(desc, sizeof *desc, registration);
}

/* Call it once all work on the memory has finished and no logical data wraps it, and before the
 * memory or the machine goes. May block until the device is idle. Null is ignored. */
BERTH_API berth_status berth_registration_destroy(berth_registration *registration);

#endif
