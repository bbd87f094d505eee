/* One GPU of a machine, or one part of a split GPU. It has no CUDA context of Berth's until it is
 * started. The parts of a GPU share its primary context, and each has its own pool and SMs. */
#ifndef BERTH_PLACES_DEVICE_H
#define BERTH_PLACES_DEVICE_H

#include "places/driver.h"
#include "places/resource.h"

#include <stdatomic.h>

enum {
    MAX_DEVICES = 64 /* sets of devices are bit masks */
};

struct device {
    berth_machine *machine;
    struct driver *driver;
    int ordinal;
    int cuda_ordinal; /* of its GPU, which is the same unless GPUs are split */
    CUdevice handle;
    int sms;
    char bus_id[32];
    uint64_t total_bytes;
    double flops_per_second, bytes_per_second; /* rough peaks, to weigh cost hints */
    double share;                              /* of its GPU's SMs */
    bool shares_managed;                       /* the host may use it while kernels run */
    _Atomic uint64_t reaches;                  /* devices whose memory it can address, itself too */
    berth_resource resource;

    /* Set by device_start. */
    CUcontext context;
    CUmemoryPool pool;
};

/* driver_check, with the device named in the message. */
berth_status device_check(const struct device *device, CUresult result, const char *action);

berth_status device_describe(berth_machine *machine, int ordinal, struct device *device);

/* Leaves a part of a GPU with that many of its SMs, and as much of its speed. */
void device_narrow(struct device *device, int sms);

/* The GPU's memory, as the driver's calls name it. */
static inline CUmemLocation device_location(const struct device *device)
{
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device->cuda_ordinal};
}

static inline bool devices_share_gpu(const struct device *a, const struct device *b)
{
    return a->cuda_ordinal == b->cuda_ordinal;
}

/* Retains the primary context, and opens the ways to and from started peers. Cheap to repeat. */
berth_status device_start(struct device *device);
bool device_is_started(const struct device *device);
void device_stop(struct device *device);

/* Starts the device and makes it current, until device_leave restores the caller's. */
berth_status device_enter(struct device *device);
void device_leave(struct device *device);

bool device_is_current(const struct device *device);

/* device_enter, but tries twice: for where a failure would leak something, or lose work. */
berth_status device_enter_insisting(struct device *device);

static inline CUdeviceptr as_device_pointer(const void *address)
{
    return (CUdeviceptr)(uintptr_t)address;
}

static inline void *as_pointer(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}

#endif
