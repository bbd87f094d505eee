#include "places/algebra/physical.h"

#include "places/inspect.h"
#include "places/topology/fabric.h"

CUmemLocation physical_location(const berth_machine *machine, int device, int node)
{
    if (device >= 0)
        return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE,
                               .id = machine->devices[device].cuda_ordinal};
    if (node == NO_NODE)
        node = fabric_node_of_device(machine, 0);
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST_NUMA, .id = node < 0 ? 0 : node};
}

static CUmemAllocationProp properties_at(const berth_machine *machine, int device, int node)
{
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .location = physical_location(machine, device, node)};
}

berth_status physical_granularity(const berth_machine *machine, int device, int node,
                                  uint64_t *bytes)
{
    CUmemAllocationProp properties = properties_at(machine, device, node);
    size_t granularity = 0;
    TRY(driver_check(machine->driver,
                     CU(machine->driver, MemGetAllocationGranularity)(
                         &granularity, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
                     "asking for the granularity of memory"));
    *bytes = granularity;
    return BERTH_OK;
}

berth_status physical_create(berth_machine *machine, int device, int node, uint64_t bytes,
                             CUmemGenericAllocationHandle *handle)
{
    struct device *current =
        device >= 0 ? &machine->devices[device] : inspect_device_in_use(machine);
    CUmemAllocationProp properties = properties_at(machine, device, node);
    TRY(device_enter(current));
    CUresult result = CU(machine->driver, MemCreate)(handle, bytes, &properties, 0);
    device_leave(current);
    return device >= 0 ? device_check(current, result, "creating physical memory")
                       : driver_check(machine->driver, result, "creating physical host memory");
}
