/* Pinned memory with options. CUDA cannot allocate on a given NUMA node everywhere, so such memory
 * is mapped here, bound, and then registered. */
#include "places/pinned_resource.h"

#include "places/inspect.h"
#include "places/topology/fabric.h"
#include "support/bits.h"
#include "support/descriptor.h"

#include <sys/mman.h>

/* Null with no GPU. The choice waits for the first use, so that it falls on a device in use. */
static struct device *device_of(berth_resource *resource)
{
    struct pinned_resource *pinned = (struct pinned_resource *)resource;
    struct device *none = NULL;
    if (!pinned->device && resource->machine->driver)
        atomic_compare_exchange_strong(&pinned->device, &none,
                                       inspect_device_in_use(resource->machine));
    return pinned->device;
}

static berth_status leave(struct device *device, CUresult result, const char *action)
{
    device_leave(device);
    return driver_check(device->driver, result, action);
}

static berth_status allocate_anywhere(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                      void **address)
{
    (void)alignment;
    const struct pinned_resource *pinned = (struct pinned_resource *)resource;
    struct device *device = device_of(resource);
    TRY(device_enter(device));
    return leave(device, CU(device->driver, MemHostAlloc)(address, bytes, pinned->flags),
                 "the driver refused");
}

static berth_status bind_and_pin(berth_resource *resource, void *pages, uint64_t bytes)
{
    const struct pinned_resource *pinned = (struct pinned_resource *)resource;
    TRY(fabric_bind_pages(resource->machine, pinned->node, pages, bytes));
    struct device *device = device_of(resource);
    if (!device)
        return BERTH_OK;
    TRY(device_enter(device));
    return leave(device, CU(device->driver, MemHostRegister)(pages, bytes, pinned->flags),
                 "pinning");
}

static berth_status allocate_on_node(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                     void **address)
{
    (void)alignment;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (resource->machine->timing_only ? MAP_NORESERVE : 0);
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (pages == MAP_FAILED)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY, "the system is out of memory");
    berth_status status = bind_and_pin(resource, pages, bytes);
    if (status == BERTH_OK)
        *address = pages;
    else
        munmap(pages, bytes);
    return status;
}

static berth_status free_on_node(berth_resource *resource, void *address, uint64_t bytes,
                                 uint64_t alignment)
{
    (void)alignment;
    struct device *device = device_of(resource);
    berth_status status = BERTH_OK;
    if (device) {
        TRY(device_enter_insisting(device));
        status = leave(device, CU(device->driver, MemHostUnregister)(address), "unpinning");
    }
    if (block_is_gone(status))
        munmap(address, bytes);
    return status;
}

static berth_status check_options(const berth_pinned_desc *desc)
{
    TRY(switch_check(desc->portable, "portable"));
    TRY(switch_check(desc->mapped, "mapped"));
    TRY(switch_check(desc->write_combined, "write_combined"));
    TRY(switch_check(desc->bind_to_node, "bind_to_node"));
    if (desc->node && desc->bind_to_node != BERTH_ON)
        return FAIL(BERTH_ERROR_INVALID, "`node` is set, but `bind_to_node` is not on");
    if (desc->bind_to_node == BERTH_ON && desc->write_combined == BERTH_ON)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "write-combined memory cannot be bound to a node");
    return BERTH_OK;
}

_Static_assert(CU_MEMHOSTALLOC_PORTABLE == CU_MEMHOSTREGISTER_PORTABLE &&
                   CU_MEMHOSTALLOC_DEVICEMAP == CU_MEMHOSTREGISTER_DEVICEMAP,
               "one set of flags serves allocation and registration");

static unsigned flags_for(const berth_pinned_desc *desc)
{
    return (desc->portable != BERTH_OFF ? CU_MEMHOSTALLOC_PORTABLE : 0U) |
           (desc->mapped != BERTH_OFF ? CU_MEMHOSTALLOC_DEVICEMAP : 0U) |
           (desc->write_combined == BERTH_ON ? CU_MEMHOSTALLOC_WRITECOMBINED : 0U);
}

static bool kernels_share_addresses(const berth_pinned_desc *desc, const struct device *device)
{
    if (desc->mapped == BERTH_OFF || desc->write_combined == BERTH_ON)
        return false;
    if (desc->bind_to_node != BERTH_ON)
        return true;
    int shares = 0;
    CUresult result = CU(device->driver, DeviceGetAttribute)(
        &shares, CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, device->handle);
    return result == CUDA_SUCCESS && shares;
}

static struct resource_operations operations_for(const berth_pinned_desc *desc,
                                                 const struct device *device)
{
    struct resource_operations operations = device ? pinned_operations : pageable_operations;
    if (device) {
        operations.allocate = allocate_anywhere;
        if (!kernels_share_addresses(desc, device))
            operations.capabilities &= ~(uint64_t)BERTH_RESOURCE_DEVICE_ACCESSIBLE;
    }
    if (desc->bind_to_node == BERTH_ON) {
        operations.most_alignment = DEFAULT_ALIGNMENT;
        operations.allocate = allocate_on_node;
        operations.deallocate = free_on_node;
    }
    return operations;
}

void pinned_resource_on_node(struct pinned_resource *pinned, berth_machine *machine, int node)
{
    berth_pinned_desc desc = {.bind_to_node = BERTH_ON};
    pinned->base.operations = operations_for(&desc, machine->driver ? machine->devices : NULL);
    pinned->base.resource =
        resource_make(&pinned->base.operations, machine, berth_place_host_node((uint32_t)node));
    pinned->flags = flags_for(&desc);
    pinned->node = node;
}

berth_status berth_resource_create_pinned_sized(const berth_pinned_desc *desc, size_t desc_size,
                                                berth_resource **resource)
{
    REQUIRE(resource);
    berth_pinned_desc full;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_pinned_desc"));
    TRY(check_options(&full));
    TRY(machine_or_default(&full.machine));
    if (full.bind_to_node == BERTH_ON)
        TRY(fabric_check_node(full.machine, (int64_t)min_u64(full.node, INT64_MAX)));

    struct device *device = full.machine->driver ? inspect_device_in_use(full.machine) : NULL;
    struct resource_operations operations = operations_for(&full, device);
    struct pinned_resource *made =
        resource_create(sizeof *made, &operations, full.machine, berth_place_host());
    if (!made)
        return BERTH_ERROR_OUT_OF_MEMORY;
    made->device = device;
    made->flags = flags_for(&full);
    made->node = (int)full.node;
    *resource = &made->base.resource;
    return BERTH_OK;
}
