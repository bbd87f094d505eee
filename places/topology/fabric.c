/* Finding the fabric as a machine is made. */
#include "places/topology/tables.h"
#include "support/heap.h"

#include <stdlib.h>

static berth_status find_names(berth_machine *machine)
{
    for (int ordinal = 0; ordinal < machine->device_count; ordinal++) {
        const struct device *device = &machine->devices[ordinal];
        char *name = machine->fabric->devices[ordinal].name;
        CUresult result =
            CU(device->driver, DeviceGetName)(name, CARD_NAME_BYTES - 1, device->handle);
        TRY(device_check(device, result, "asking for its name"));
    }
    return BERTH_OK;
}

static berth_status follow_wiring(berth_machine *machine, const struct wiring *wiring)
{
    TRY(nodes_find(machine, wiring));
    return routes_find(machine, wiring);
}

static berth_status follow_host(berth_machine *machine)
{
    struct wiring *wiring = heap_allocate(sizeof *wiring);
    if (!wiring)
        return NO_HEAP("the topology");
    berth_status status = wiring_read(machine->topology.hwloc, machine->topology.allowed, wiring);
    if (status == BERTH_OK)
        status = follow_wiring(machine, wiring);
    machine->fabric->binds = wiring->node_count > 1;
    free(wiring);
    return status;
}

berth_status fabric_open(berth_machine *machine, const berth_machine_desc *desc)
{
    machine->fabric = heap_allocate(sizeof(struct fabric) +
                                    (size_t)machine->device_count * sizeof(struct device_facts));
    if (!machine->fabric)
        return NO_HEAP("the topology");
    TRY(find_names(machine));
    const struct wiring *given = machine->driver ? machine->driver->hooks.wiring : NULL;
    TRY(given ? follow_wiring(machine, given) : follow_host(machine));
    return routes_override(machine, desc->links, desc->link_count);
}

void fabric_close(berth_machine *machine)
{
    if (!machine->fabric)
        return;
    free(machine->fabric->nodes);
    free(machine->fabric->connections);
    free(machine->fabric);
}
