#include "places/algebra/physical.h"

#include "places/topology/fabric.h"

CUmemLocation physical_location(const berth_machine *machine, int device, int node)
{
    if (device >= 0)
        return device_location(&machine->devices[device]);
    if (node == NO_NODE)
        node = fabric_default_node(machine, 0);
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST_NUMA, .id = node};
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
    CUmemAllocationProp properties = properties_at(machine, device, node);
    if (device >= 0)
        TRY(device_start(&machine->devices[device]));
    CUresult result = CU(machine->driver, MemCreate)(handle, bytes, &properties, 0);
    return device >= 0 ? device_check(&machine->devices[device], result, "creating physical memory")
                       : driver_check(machine->driver, result, "creating physical host memory");
}
