#include "places/device.h"

#include "places/sites/site.h"
#include "support/bits.h"
#include "support/status.h"

/* Double-precision flops of one SM in one cycle on data-centre parts, tensor cores included. */
static const double FLOPS_PER_SM_CYCLE = 256;

berth_status device_check(const struct device *device, CUresult result, const char *action)
{
    berth_status status = driver_check(device->driver, result, action);
    return status == BERTH_OK ? status
                              : FAIL(status, "device %d: %s", device->ordinal, berth_last_error());
}

/* `fallback` stands in for what this driver does not know. */
static int attribute(const struct device *device, CUdevice_attribute which, int fallback)
{
    int value = 0;
    CUresult result = CU(device->driver, DeviceGetAttribute)(&value, which, device->handle);
    return result == CUDA_SUCCESS && value > 0 ? value : fallback;
}

static berth_status can_reach(const struct device *device, int gpu, int *reachable)
{
    CUdevice peer;
    TRY(device_check(device, CU(device->driver, DeviceGet)(&peer, gpu), "finding a peer"));
    return device_check(device,
                        CU(device->driver, DeviceCanAccessPeer)(reachable, device->handle, peer),
                        "asking about a peer");
}

static berth_status find_peers(struct device *device)
{
    int split = device->machine->device_split;
    for (int gpu = 0; gpu < device->machine->device_count / split; gpu++) {
        int reachable = gpu == device->cuda_ordinal;
        if (!reachable)
            TRY(can_reach(device, gpu, &reachable));
        if (reachable)
            device->reaches |= (BIT(split) - 1) << (gpu * split);
    }
    return BERTH_OK;
}

berth_status device_describe(berth_machine *machine, int ordinal, struct device *device)
{
    struct driver *driver = machine->driver;
    int gpu = ordinal / machine->device_split;
    *device = (struct device){
        .machine = machine, .driver = driver, .ordinal = ordinal, .cuda_ordinal = gpu};
    size_t total_bytes = 0;
    TRY(device_check(device, CU(driver, DeviceGet)(&device->handle, gpu), "finding it"));
    TRY(device_check(device, CU(driver, DeviceTotalMem)(&total_bytes, device->handle),
                     "sizing it"));
    device->total_bytes = total_bytes / (size_t)machine->device_split;
    if (CU(driver, DeviceGetPCIBusId)(device->bus_id, sizeof device->bus_id, device->handle))
        device->bus_id[0] = '\0';

    double hertz = 1e3 * attribute(device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1500000);
    double memory_hertz = 1e3 * attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1500000);
    double bus_bytes = attribute(device, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 4096) / 8.0;
    device->sms = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 100);
    device->flops_per_second = FLOPS_PER_SM_CYCLE * hertz * device->sms;
    device->share = 1;
    device->bytes_per_second = 2 * memory_hertz * bus_bytes;
    device->shares_managed = attribute(device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 0);

    bool has_pools = attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 0);
    device->resource = resource_make(has_pools ? &pooled_operations : &device_operations, machine,
                                     berth_place_device(ordinal));
    return find_peers(device);
}

void device_narrow(struct device *device, int sms)
{
    device->share = (double)sms / device->sms;
    device->flops_per_second *= device->share;
    device->bytes_per_second *= device->share;
    device->sms = sms;
}

/* A private pool that keeps its memory and never adds waits of its own between streams. */
static berth_status open_pool(struct device *device)
{
    struct driver *driver = device->driver;
    CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = device_location(device),
    };
    if (!device->pool)
        TRY(device_check(device, CU(driver, MemPoolCreate)(&device->pool, &properties),
                         "making a pool"));

    cuuint64_t keep_all = UINT64_MAX;
    int off = 0;
    CUresult result =
        CU(driver, MemPoolSetAttribute)(device->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep_all);
    if (result == CUDA_SUCCESS)
        result = CU(driver, MemPoolSetAttribute)(
            device->pool, CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, &off);
    return device_check(device, result, "setting up its pool");
}

static berth_status push_context(struct device *device)
{
    return device_check(device, CU(device->driver, CtxPushCurrent)(device->context),
                        "making it current");
}

static berth_status open_way(struct device *from, struct device *to)
{
    if (!(from->reaches & BIT(to->ordinal)) || devices_share_gpu(from, to))
        return BERTH_OK;
    TRY(push_context(from));
    CUresult result = CU(from->driver, CtxEnablePeerAccess)(to->context, 0);
    device_leave(from);
    if (result == CUDA_ERROR_TOO_MANY_PEERS) {
        from->reaches &= ~BIT(to->ordinal);
        return BERTH_OK;
    }
    if (result != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
        TRY(device_check(from, result, "enabling peer access"));
    if (!to->pool)
        return BERTH_OK;
    CUmemAccessDesc access = {
        .location = device_location(from),
        .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
    };
    return device_check(to, CU(to->driver, MemPoolSetAccess)(to->pool, &access, 1),
                        "sharing its pool");
}

/* Each step keeps what it made, so a start that failed can be taken up again. */
static berth_status start_locked(struct device *device)
{
    berth_machine *machine = device->machine;
    if (!device->context)
        TRY(device_check(
            device, CU(device->driver, DevicePrimaryCtxRetain)(&device->context, device->handle),
            "opening its context"));
    if (resource_is_ordered(&device->resource)) {
        TRY(push_context(device));
        berth_status status = open_pool(device);
        device_leave(device);
        TRY(status);
    }
    TRY(site_start_part(device));
    EACH_BIT(peer, machine->started) {
        TRY(open_way(device, &machine->devices[peer]));
        TRY(open_way(&machine->devices[peer], device));
    }
    machine->started |= BIT(device->ordinal);
    return BERTH_OK;
}

bool device_is_started(const struct device *device)
{
    return device->machine->started & BIT(device->ordinal);
}

berth_status device_start(struct device *device)
{
    if (device_is_started(device))
        return BERTH_OK;
    lock_take(&device->machine->start_lock);
    CUstreamCaptureMode mode = captures_disregard(device->driver);
    berth_status status = device_is_started(device) ? BERTH_OK : start_locked(device);
    captures_regard(device->driver, mode);
    lock_drop(&device->machine->start_lock);
    return status;
}

void device_stop(struct device *device)
{
    if (device->pool)
        CU(device->driver, MemPoolDestroy)(device->pool);
    if (device->context)
        CU(device->driver, DevicePrimaryCtxRelease)(device->handle);
}

berth_status device_enter(struct device *device)
{
    TRY(device_start(device));
    return push_context(device);
}

berth_status device_enter_insisting(struct device *device)
{
    return device_enter(device) == BERTH_OK ? BERTH_OK : device_enter(device);
}

bool device_is_current(const struct device *device)
{
    CUcontext current = NULL;
    return CU(device->driver, CtxGetCurrent)(&current) == CUDA_SUCCESS &&
           current == device->context;
}

void device_leave(struct device *device)
{
    context_leave(device->driver);
}
