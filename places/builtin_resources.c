/* Pageable, pinned, managed and device memory. */
#include "places/inspect.h"
#include "places/resource.h"
#include "support/bits.h"
#include "support/status.h"

#include <stdlib.h>
#include <sys/mman.h>

static berth_status allocate_pageable(UNUSED berth_resource *resource, uint64_t bytes,
                                      uint64_t alignment, void **address)
{
    if (posix_memalign(address, alignment, bytes) != 0)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY, "the system is out of memory");
    return BERTH_OK;
}

static berth_status free_pageable(UNUSED berth_resource *resource, void *address,
                                  UNUSED uint64_t bytes, UNUSED uint64_t alignment)
{
    free(address);
    return BERTH_OK;
}

const struct resource_operations pageable_operations = {
    .name = "host memory",
    .most_alignment = BIT(30),
    .capabilities = BERTH_RESOURCE_HOST_ACCESSIBLE,
    .allocate = allocate_pageable,
    .deallocate = free_pageable,
};

static berth_status allocate_unbacked(UNUSED berth_resource *resource, uint64_t bytes,
                                      UNUSED uint64_t alignment, void **address)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY, "the system is out of addresses");
    *address = pages;
    return BERTH_OK;
}

static berth_status free_unbacked(UNUSED berth_resource *resource, void *address, uint64_t bytes,
                                  UNUSED uint64_t alignment)
{
    munmap(address, bytes);
    return BERTH_OK;
}

/* Pageable memory for a machine that only keeps time. There may be far more than the host has. */
const struct resource_operations unbacked_operations = {
    .name = "host memory",
    .most_alignment = BIT(12),
    .capabilities = BERTH_RESOURCE_HOST_ACCESSIBLE,
    .allocate = allocate_unbacked,
    .deallocate = free_unbacked,
};

/* Pinned and managed memory need some context; that of a device already in use costs nothing. */
static struct device *device_of(const berth_resource *resource)
{
    if (resource->place.kind == BERTH_PLACE_DEVICE)
        return &resource->machine->devices[resource->place.device];
    return inspect_device_in_use(resource->machine);
}

static berth_status leave(struct device *device, CUresult result)
{
    device_leave(device);
    return driver_check(device->driver, result, "the driver refused");
}

static berth_status allocate_plain(berth_resource *resource, uint64_t bytes,
                                   UNUSED uint64_t alignment, void **address)
{
    struct device *device = device_of(resource);
    TRY(device_enter(device));
    return leave(device, driver_allocate(device->driver, resource->place.kind, bytes, address));
}

static berth_status free_plain(berth_resource *resource, void *address, UNUSED uint64_t bytes,
                               UNUSED uint64_t alignment)
{
    struct device *device = device_of(resource);
    TRY(device_enter_insisting(device));
    return leave(device, driver_free(device->driver, resource->place.kind, address));
}

#define PLAIN_OPERATIONS(text, reach)                                                           \
    {                                                                                           \
        .name = (text), .most_alignment = DEFAULT_ALIGNMENT,                                    \
        .capabilities = BERTH_RESOURCE_DEVICE_ACCESSIBLE | (reach), .allocate = allocate_plain, \
        .deallocate = free_plain                                                                \
    }

const struct resource_operations pinned_operations =
    PLAIN_OPERATIONS("pinned memory", BERTH_RESOURCE_HOST_ACCESSIBLE | BERTH_RESOURCE_PINNED);
const struct resource_operations managed_operations =
    PLAIN_OPERATIONS("managed memory", BERTH_RESOURCE_HOST_ACCESSIBLE);
const struct resource_operations device_operations = PLAIN_OPERATIONS("device memory", 0);

berth_status berth_resource_create_device(berth_machine *machine, int device,
                                          berth_resource **resource)
{
    REQUIRE(resource);
    TRY(machine_or_default(&machine));
    TRY(machine_check_device(machine, device));
    struct created_resource *made =
        resource_create(sizeof *made, &device_operations, machine, berth_place_device(device));
    if (!made)
        return BERTH_ERROR_OUT_OF_MEMORY;
    *resource = &made->resource;
    return BERTH_OK;
}

static berth_status allocate_pooled(berth_resource *resource, uint64_t bytes,
                                    UNUSED uint64_t alignment, berth_stream stream, void **address)
{
    struct device *device = device_of(resource);
    TRY(device_enter(device));
    CUdeviceptr block = 0;
    CUresult result =
        CU(device->driver, MemAllocFromPoolAsync)(&block, bytes, device->pool, stream);
    *address = as_pointer(block);
    return leave(device, result);
}

static berth_status free_pooled(berth_resource *resource, void *address, UNUSED uint64_t bytes,
                                UNUSED uint64_t alignment, berth_stream stream)
{
    struct device *device = device_of(resource);
    TRY(device_enter_insisting(device));
    return leave(device, CU(device->driver, MemFreeAsync)(as_device_pointer(address), stream));
}

static void trim_pool(berth_resource *resource)
{
    struct device *device = device_of(resource);
    if (device_is_started(device))
        CU(device->driver, MemPoolTrimTo)(device->pool, 0);
}

const struct resource_operations pooled_operations = {
    .name = "device memory",
    .most_alignment = DEFAULT_ALIGNMENT,
    .capabilities = BERTH_RESOURCE_DEVICE_ACCESSIBLE,
    .allocate = allocate_plain,
    .deallocate = free_plain,
    .allocate_async = allocate_pooled,
    .deallocate_async = free_pooled,
    .trim = trim_pool,
};
