/* NUMA nodes: which is near each device, and keeping memory and threads to one. */
#include "places/topology/tables.h"
#include "support/heap.h"

#include <inttypes.h>

static struct numa_node *node_numbered(const berth_machine *machine, int64_t number)
{
    const struct fabric *fabric = machine->fabric;
    for (struct numa_node *node = fabric->nodes; node < fabric->nodes + fabric->node_count; node++)
        if (node->info.number == number)
            return node;
    return NULL;
}

struct request {
    berth_resource *resource;
    uint64_t bytes, alignment;
    void **address;
    berth_status status;
};

static void allocate_here(void *argument)
{
    struct request *request = argument;
    request->status = pinned_operations.allocate(request->resource, request->bytes,
                                                 request->alignment, request->address);
}

/* Pinning touches the pages, so they come from the node of the thread that asks, unless the
 * program has a memory policy of its own. This also works where a container forbids policies. */
static berth_status allocate_near(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                  void **address)
{
    struct request request = {resource, bytes, alignment, address, BERTH_OK};
    fabric_run_on_node(resource->machine, ((struct numa_node *)resource)->info.number,
                       allocate_here, &request);
    return request.status;
}

static void open_node(berth_machine *machine, berth_node_info info, struct numa_node *node)
{
    node->info = info;
    node->near_operations = pinned_operations;
    node->near_operations.allocate = allocate_near;
    node->near = resource_make(&node->near_operations, machine, berth_place_host());
    pinned_resource_on_node(&node->on, machine, info.number);
}

static int nearest_node(const struct device *device, const struct wiring *wiring)
{
    if (wiring->node_count == 1)
        return wiring->nodes[0].number;
    const struct card *card = wiring_card_at(wiring, device->bus_id);
    int number = card && card->node != NO_NODE
                     ? card->node
                     : attribute_or(device, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID, NO_NODE);
    return node_numbered(device->machine, number) ? number : NO_NODE;
}

berth_status nodes_find(berth_machine *machine, const struct wiring *wiring)
{
    struct fabric *fabric = machine->fabric;
    fabric->nodes = heap_allocate((size_t)wiring->node_count * sizeof *fabric->nodes);
    if (!fabric->nodes)
        return NO_HEAP("the NUMA nodes");
    fabric->node_count = wiring->node_count;
    for (int i = 0; i < wiring->node_count; i++)
        open_node(machine, wiring->nodes[i], &fabric->nodes[i]);
    for (int ordinal = 0; ordinal < machine->device_count; ordinal++)
        fabric->devices[ordinal].node = nearest_node(&machine->devices[ordinal], wiring);
    return BERTH_OK;
}

int fabric_node_count(const berth_machine *machine)
{
    return machine->fabric->node_count;
}

int fabric_node_of_device(const berth_machine *machine, int device)
{
    return machine->fabric->devices[device].node;
}

int fabric_default_node(const berth_machine *machine, int device)
{
    int near = device == BERTH_ORDINAL_HOST ? NO_NODE : fabric_node_of_device(machine, device);
    return near == NO_NODE ? machine->fabric->nodes[0].info.number : near;
}

berth_status fabric_check_node(const berth_machine *machine, int64_t node)
{
    if (!node_numbered(machine, node))
        return FAIL(BERTH_ERROR_INVALID, "this process may use no NUMA node %" PRId64, node);
    return BERTH_OK;
}

/* Null where naming the node changes nothing. */
static struct numa_node *one_of_several(const berth_machine *machine, int number)
{
    return machine->fabric->node_count > 1 ? node_numbered(machine, number) : NULL;
}

berth_resource *fabric_pinned_on(berth_machine *machine, int node)
{
    struct numa_node *chosen = one_of_several(machine, node);
    return chosen ? &chosen->on.base.resource : &machine->pinned;
}

berth_resource *fabric_pinned_near(berth_machine *machine, int device)
{
    struct numa_node *chosen = one_of_several(machine, fabric_node_of_device(machine, device));
    return chosen ? &chosen->near : &machine->pinned;
}

void fabric_run_on_node(const berth_machine *machine, int node, void (*work)(void *argument),
                        void *argument)
{
    if (machine->fabric->binds && node != NO_NODE)
        topology_run_on_node(&machine->topology, node, work, argument);
    else
        work(argument);
}

void fabric_bind_near(const berth_machine *machine, pthread_t thread, int device)
{
    int node = machine->fabric->binds ? fabric_node_of_device(machine, device) : NO_NODE;
    topology_bind_to_node(&machine->topology, thread, node);
}

/* Containers often forbid this, so it is not asked for where it would change nothing. */
berth_status fabric_bind_pages(const berth_machine *machine, int node, void *pages, uint64_t bytes)
{
    return machine->fabric->binds ? topology_bind_pages(&machine->topology, node, pages, bytes)
                                  : BERTH_OK;
}
