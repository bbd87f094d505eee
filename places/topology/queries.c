/* What a caller can ask about the fabric. */
#include "places/algebra/compound.h"
#include "places/topology/tables.h"
#include "support/bits.h"
#include "support/descriptor.h"

static berth_device_info describe(const berth_machine *machine, int ordinal)
{
    const struct device *device = &machine->devices[ordinal];
    return (berth_device_info){
        .name = machine->fabric->devices[ordinal].name,
        .bus_id = device->bus_id,
        .memory_bytes = device->total_bytes,
        .peers = device->reaches & ~BIT(ordinal),
        .cuda_device = device->cuda_ordinal,
        .numa_node = fabric_node_of_device(machine, ordinal),
        .sms = device->sms,
    };
}

berth_status berth_device_query_sized(berth_machine *machine, int device, berth_device_info *info,
                                      size_t info_size)
{
    REQUIRE(info);
    TRY(machine_or_default(&machine));
    TRY(machine_check_device(machine, device));
    berth_device_info full = describe(machine, device);
    return descriptor_write(info, info_size, &full, sizeof full, "berth_device_info");
}

berth_status berth_node_query_sized(berth_machine *machine, int nth, berth_node_info *info,
                                    size_t info_size)
{
    REQUIRE(info);
    TRY(machine_or_default(&machine));
    const struct fabric *fabric = machine->fabric;
    if (nth < 0 || nth >= fabric->node_count)
        return FAIL(BERTH_ERROR_INVALID, "`nth` is %d, but the machine has %d NUMA node(s)", nth,
                    fabric->node_count);
    return descriptor_write(info, info_size, &fabric->nodes[nth].info, sizeof *info,
                            "berth_node_info");
}

const char *berth_link_class_name(berth_link_class link)
{
    static const char *const names[] = {
        [BERTH_LINK_LOCAL] = "local",
        [BERTH_LINK_NVLINK] = "nvlink",
        [BERTH_LINK_PCIE] = "pcie",
        [BERTH_LINK_VIA_HOST] = "via host",
    };
    return (size_t)link < sizeof names / sizeof *names ? names[link] : "unknown";
}

/* Managed memory counts as the host's, where it lies until a task asks for it. */
static berth_status end_at(berth_machine *machine, berth_place place, int *end)
{
    TRY(place_check_machine(machine, place));
    TRY(berth_place_ordinal(place, end));
    if (*end == BERTH_ORDINAL_MANAGED)
        *end = BERTH_ORDINAL_HOST;
    return *end == BERTH_ORDINAL_HOST ? BERTH_OK : machine_check_device(machine, *end);
}

berth_status berth_machine_route(berth_machine *machine, berth_place from, berth_place to,
                                 berth_route *route)
{
    REQUIRE(route);
    TRY(machine_or_default(&machine));
    int source;
    int target;
    TRY(end_at(machine, from, &source));
    TRY(end_at(machine, to, &target));
    *route = fabric_route(machine, source, target);
    return BERTH_OK;
}

static bool are_peers(const berth_machine *machine, int device, uint64_t others)
{
    EACH_BIT(other, others)
        if (!(machine->devices[device].reaches & BIT(other)) ||
            !(machine->devices[other].reaches & BIT(device)))
            return false;
    return true;
}

static bool is_among(int node, uint64_t nodes)
{
    return node >= 0 && node < 64 && (nodes & BIT(node));
}

static bool passes(const berth_machine *machine, const berth_device_filter *filter, int device)
{
    berth_device_info info = describe(machine, device);
    return info.memory_bytes >= filter->least_memory_bytes &&
           (!filter->numa_nodes || is_among(info.numa_node, filter->numa_nodes)) &&
           are_peers(machine, device, filter->peers_with) &&
           (!filter->accept || filter->accept(filter->user, device, &info));
}

berth_status berth_machine_find_devices_sized(berth_machine *machine,
                                              const berth_device_filter *filter, size_t filter_size,
                                              int *devices, uint64_t capacity, uint64_t *count)
{
    REQUIRE(count);
    if (capacity)
        REQUIRE(devices);
    berth_device_filter full;
    TRY(descriptor_read(&full, sizeof full, filter, filter_size, "berth_device_filter"));
    TRY(machine_or_default(&machine));
    EACH_BIT(peer, full.peers_with) {
        berth_status status = machine_check_device(machine, (int)peer);
        if (status != BERTH_OK)
            return FAIL(status, "`peers_with`: %s", berth_last_error());
    }

    size_t found = 0;
    for (int device = 0; device < machine->device_count; device++) {
        if (!passes(machine, &full, device))
            continue;
        if (found < capacity)
            devices[found] = device;
        found++;
    }
    *count = found;
    return BERTH_OK;
}
