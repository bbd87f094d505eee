/* Sites: the parts of a device, and the contexts on it, that streams can be made in. */
#ifndef BERTH_PLACES_SITES_SITE_H
#define BERTH_PLACES_SITES_SITE_H

#include "places/machine.h"

/* The `detail` of a green or CUDA-context place. It lasts as long as its machine, and there is one
 * for each such place. Wherever a site is asked for, null means the whole device. */
struct site {
    struct device *device;
    CUgreenCtx green;  /* or else it is */
    CUcontext foreign; /* a context of the caller's */
    uint32_t sms;      /* of a green context */
    uint32_t index;    /* among those that it was split with */
};

/* Reads BERTH_DEVICE_SPLIT and BERTH_DOMAINS, before the devices are found. */
berth_status sites_open(berth_machine *machine, const berth_machine_desc *desc);

/* Shares out the SMs of split GPUs, once the devices are described. Creates no context. */
berth_status sites_split_gpus(berth_machine *machine);

/* Makes the green context of a device that is a part of a GPU, as it starts. */
berth_status site_start_part(struct device *device);

/* Before the devices stop. Borrowed streams must have been returned. */
void sites_close(berth_machine *machine);

/* Null for a domain that is the whole device. Checks the device and the domain. */
berth_status site_of_domain(berth_machine *machine, int device, uint32_t domain,
                            const struct site **site);

/* Null unless the stream is in a green context of the machine's, be it only that of a part of a
 * split GPU. */
berth_status site_of_stream(berth_machine *machine, CUstream stream, const struct site **site);

/* Null for a primary context. Starts the device, which for a split GPU is its first part. */
berth_status site_of_context(berth_machine *machine, CUcontext context, struct device **device,
                             const struct site **site);

/* Memory in a site's foreign context. The machine owns the resource. */
berth_resource *site_resource(const struct site *site);

/* A non-blocking stream, for the caller alone until it is returned. Starts the device, and needs
 * nothing current. Kernels in a green stream keep to its SMs while the primary context is current.
 */
berth_status site_borrow_stream(struct device *device, const struct site *site, CUstream *stream);

/* The same, at the highest priority: its kernels get the SMs that come free before other streams'
 * do. That interrupts no running block, and does not hurry a copy. */
berth_status site_borrow_urgent_stream(struct device *device, const struct site *site,
                                       CUstream *stream);

/* It must be idle. The machine keeps it, unless it is in a context of the caller's: libraries such
 * as PyTorch remember the streams that they have run in, and use them later. */
void site_return_stream(struct device *device, CUstream stream);

/* The n-th of the streams that the machine keeps there, made at first use. A context of the
 * caller's may end before the machine, so it is given those of its device instead. */
berth_status site_kept_stream(struct device *device, const struct site *site, uint32_t nth,
                              CUstream *stream);

#endif
