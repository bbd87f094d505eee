#include "places/composite/mosaic.h"

#include "places/algebra/physical.h"
#include "support/bits.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

static berth_machine *machine_of(const struct mosaic *mosaic)
{
    return mosaic->composite->base.machine;
}

/* With no driver every member is the host, and a page lands near whichever touches it first. */
static berth_status map_plain(const struct mosaic *mosaic, void **address)
{
    void *mapped =
        mmap(NULL, mosaic->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY, "out of host memory for %" PRIu64 " bytes",
                    mosaic->bytes);
    *address = mapped;
    return BERTH_OK;
}

static berth_status unmap_plain(const struct mosaic *mosaic, void *address)
{
    if (munmap(address, mosaic->bytes))
        return FAIL(BERTH_ERROR_INVALID, "unmapping %p: %s", address, strerror(errno));
    return BERTH_OK;
}

/* driver_check, with the memory named in the message. */
static berth_status tessera_check(const berth_machine *machine, const struct tessera *tessera,
                                  CUresult result, const char *action)
{
    if (tessera->device != BERTH_ORDINAL_HOST)
        return device_check(&machine->devices[tessera->device], result, action);
    berth_status status = driver_check(machine->driver, result, action);
    return status == BERTH_OK ? status
                              : FAIL(status, "host node %d: %s", tessera->node, berth_last_error());
}

/* The handle is released at once, since a mapping keeps its memory alive. */
static berth_status map_tessera(berth_machine *machine, const struct tessera *tessera,
                                CUdeviceptr base)
{
    struct driver *driver = machine->driver;
    CUmemGenericAllocationHandle handle;
    TRY(physical_create(machine, tessera->device, tessera->node, tessera->bytes, &handle));
    CUresult result = CU(driver, MemMap)(base + tessera->offset, tessera->bytes, 0, handle, 0);
    CU(driver, MemRelease)(handle);
    return tessera_check(machine, tessera, result, "mapping a part of a composite array");
}

static CUmemAccessDesc access_from(const berth_machine *machine, int device, int node)
{
    return (CUmemAccessDesc){.location = physical_location(machine, device, node),
                             .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
}

static berth_status admit_gpus(const struct mosaic *mosaic, CUdeviceptr base)
{
    berth_machine *machine = machine_of(mosaic);
    CUmemAccessDesc accesses[MAX_DEVICES];
    size_t count = 0;
    EACH_BIT(ordinal, mosaic->composite->grid->devices) {
        CUmemAccessDesc access = access_from(machine, (int)ordinal, NO_NODE);
        /* The parts of a split GPU are numbered together. */
        if (!count || accesses[count - 1].location.id != access.location.id)
            accesses[count++] = access;
    }
    if (!count)
        return BERTH_OK;
    return driver_check(machine->driver,
                        CU(machine->driver, MemSetAccess)(base, mosaic->bytes, accesses, count),
                        "opening a composite array to its members");
}

/* `device` may be BERTH_ORDINAL_HOST, for the CPU. */
static berth_status admit_to_host_parts(const struct mosaic *mosaic, CUdeviceptr base, int device)
{
    berth_machine *machine = machine_of(mosaic);
    for (size_t index = 0; index < mosaic->count; index++) {
        const struct tessera *tessera = &mosaic->tesserae[index];
        if (tessera->device != BERTH_ORDINAL_HOST)
            continue;
        CUmemAccessDesc access = access_from(machine, device, tessera->node);
        CUresult result =
            CU(machine->driver, MemSetAccess)(base + tessera->offset, tessera->bytes, &access, 1);
        TRY(tessera_check(machine, tessera, result, "opening a part of a composite array"));
    }
    return BERTH_OK;
}

berth_status mosaic_admit(const struct mosaic *mosaic, void *address, const struct device *device)
{
    EACH_BIT(ordinal, mosaic->composite->grid->devices)
        if (devices_share_gpu(device, &device->machine->devices[ordinal]))
            return BERTH_OK;
    return admit_to_host_parts(mosaic, as_device_pointer(address), device->ordinal);
}

/* Gives back the range, whose first `mapped` bytes hold whole tesserae. */
static CUresult dismantle(const struct mosaic *mosaic, CUdeviceptr base, uint64_t mapped)
{
    struct driver *driver = machine_of(mosaic)->driver;
    CUresult result = mapped ? CU(driver, MemUnmap)(base, mapped) : CUDA_SUCCESS;
    return result == CUDA_SUCCESS ? CU(driver, MemAddressFree)(base, mosaic->bytes) : result;
}

static berth_status assemble(const struct mosaic *mosaic, CUdeviceptr base, uint64_t *mapped)
{
    for (size_t index = 0; index < mosaic->count; index++) {
        TRY(map_tessera(machine_of(mosaic), &mosaic->tesserae[index], base));
        *mapped += mosaic->tesserae[index].bytes;
    }
    TRY(admit_gpus(mosaic, base));
    return admit_to_host_parts(mosaic, base, BERTH_ORDINAL_HOST);
}

berth_status mosaic_map(const struct mosaic *mosaic, void **address)
{
    berth_machine *machine = machine_of(mosaic);
    struct driver *driver = machine->driver;
    if (!driver)
        return map_plain(mosaic, address);
    EACH_BIT(ordinal, mosaic->composite->grid->devices)
        TRY(device_start(&machine->devices[ordinal]));

    CUdeviceptr base;
    TRY(driver_check(driver,
                     CU(driver, MemAddressReserve)(&base, mosaic->bytes, mosaic->block_bytes, 0, 0),
                     "reserving addresses for a composite array"));
    uint64_t mapped = 0;
    berth_status status = assemble(mosaic, base, &mapped);
    if (status == BERTH_OK)
        *address = as_pointer(base);
    else
        dismantle(mosaic, base, mapped);
    return status;
}

berth_status mosaic_unmap(const struct mosaic *mosaic, void *address)
{
    struct driver *driver = machine_of(mosaic)->driver;
    if (!driver)
        return unmap_plain(mosaic, address);
    return driver_check(driver, dismantle(mosaic, as_device_pointer(address), mosaic->bytes),
                        "unmapping a composite array");
}
