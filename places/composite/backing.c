#include "places/composite/backing.h"

#include "places/algebra/physical.h"
#include "places/topology/fabric.h"
#include "support/bits.h"

#include <unistd.h>

enum {
    PLAIN_BLOCK_BYTES = 2 << 20 /* with no driver to ask */
};

/* CU_DEVICE_ATTRIBUTE_HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, which older headers lack. */
static const CUdevice_attribute MAPS_HOST_MEMORY = 141;

static int default_node(const struct grid *grid)
{
    const struct seat *seat = grid->seats;
    while (grid->devices && seat->device == BERTH_ORDINAL_HOST)
        seat++;
    return fabric_default_node(grid->base.machine, seat->device);
}

struct tessera backing_of(const struct grid *grid, uint32_t member)
{
    const struct seat *seat = &grid->seats[member];
    if (seat->device != BERTH_ORDINAL_HOST)
        return (struct tessera){.device = seat->device, .node = NO_NODE};
    return (struct tessera){.device = BERTH_ORDINAL_HOST,
                            .node = seat->node == NO_NODE ? default_node(grid) : seat->node};
}

static berth_status require_ability(const struct device *device, CUdevice_attribute attribute,
                                    const char *ability)
{
    int able = 0;
    CUresult result = CU(device->driver, DeviceGetAttribute)(&able, attribute, device->handle);
    /* A driver may be older than the attribute, and able all the same. Mapping will tell. */
    if (result == CUDA_ERROR_INVALID_VALUE)
        return BERTH_OK;
    TRY(device_check(device, result, "asking what it can map"));
    if (!able)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "device %d lacks %s", device->ordinal, ability);
    return BERTH_OK;
}

berth_status backing_check_grid(const struct grid *grid)
{
    EACH_BIT(ordinal, grid->devices) {
        const struct device *device = &grid->base.machine->devices[ordinal];
        uint64_t unreached = grid->devices & ~device->reaches;
        if (unreached)
            return FAIL(BERTH_ERROR_UNSUPPORTED,
                        "device %d has no peer access to device %u, so they cannot share a "
                        "composite place",
                        device->ordinal, lowest_bit(unreached));
        TRY(require_ability(device, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
                            "virtual memory management, which a composite place needs"));
        if (grid->has_host)
            TRY(require_ability(
                device, MAPS_HOST_MEMORY,
                "host-NUMA virtual memory, which a composite place needs for host members"));
    }
    return BERTH_OK;
}

berth_status backing_block_bytes(const struct grid *grid, uint64_t *bytes)
{
    const berth_machine *machine = grid->base.machine;
    if (!machine->driver) {
        *bytes = PLAIN_BLOCK_BYTES;
        return BERTH_OK;
    }
    uint64_t largest = 1;
    for (uint32_t member = 0; member < grid->count; member++) {
        struct tessera memory = backing_of(grid, member);
        uint64_t own;
        TRY(physical_granularity(machine, memory.device, memory.node, &own));
        largest = max_u64(largest, own);
    }
    *bytes = largest;
    return BERTH_OK;
}

uint64_t backing_capacity(const struct grid *grid)
{
    uint64_t bytes = 0;
    if (grid->has_host) {
        long pages = sysconf(_SC_PHYS_PAGES);
        bytes = pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : UINT64_MAX;
    }
    EACH_BIT(ordinal, grid->devices)
        bytes = add_saturating(bytes, grid->base.machine->devices[ordinal].total_bytes);
    return bytes;
}
