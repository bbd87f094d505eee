/* The class and the nominal speed of the way between any two memories. */
#include "places/topology/tables.h"
#include "support/bits.h"
#include "support/descriptor.h"
#include "support/heap.h"

#include <inttypes.h>
#include <math.h>

/* Of a copy by one core. */
static const double WITHIN_HOST = 10e9;

/* The links of each generation's data-centre part, for where the topology is silent. */
static const struct generation {
    int capability;
    double pcie, nvlink;
} generations[] = {
    {10, 63e9, 900e9},   {9, 63e9, 450e9},   {8, 31.5e9, 300e9},
    {7, 15.75e9, 150e9}, {0, 15.75e9, 80e9},
};

/* A device, with what is known of its links. */
struct end {
    const struct device *device;
    const struct card *card; /* null if the topology does not list it */
    struct generation nominal;
};

static struct end end_of(const struct device *device, const struct wiring *wiring)
{
    int capability = attribute_or(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    const struct generation *generation = generations;
    while (generation->capability > capability && generation->capability > 0)
        generation++;
    struct end end = {device, wiring_card_at(wiring, device->bus_id), *generation};
    if (end.card && end.card->pcie > 0)
        end.nominal.pcie = end.card->pcie;
    return end;
}

static berth_route nvlink_or_pcie(double nvlink, double pcie)
{
    return nvlink > 0 ? (berth_route){.link = BERTH_LINK_NVLINK, .bytes_per_second = nvlink}
                      : (berth_route){.link = BERTH_LINK_PCIE, .bytes_per_second = pcie};
}

/* The driver names no link, but only NVLink carries atomics between GPUs. */
static bool carries_atomics(const struct device *from, const struct device *to)
{
    int carries = 0;
    return (from->reaches & BIT(to->ordinal)) &&
           CU(from->driver, DeviceGetP2PAttribute)(&carries,
                                                   CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED,
                                                   from->handle, to->handle) == CUDA_SUCCESS &&
           carries;
}

static double nvlink_between(const struct wiring *wiring, const struct end *from,
                             const struct end *to)
{
    if (from->card && from->card->nvlink_known && to->card && to->card->nvlink_known)
        return wiring_nvlink(wiring, from->card, to->card);
    bool joined =
        carries_atomics(from->device, to->device) || carries_atomics(to->device, from->device);
    return joined ? fmin(from->nominal.nvlink, to->nominal.nvlink) : 0;
}

static berth_route route_between(const struct wiring *wiring, const struct end *from,
                                 const struct end *to)
{
    /* A copy within a GPU has all of its memory's speed, and both reads and writes. */
    const struct device *device = from->device;
    double whole_gpu = device->bytes_per_second * device->machine->device_split;
    if (devices_share_gpu(device, to->device))
        return (berth_route){.link = BERTH_LINK_LOCAL, .bytes_per_second = whole_gpu / 2};
    return nvlink_or_pcie(nvlink_between(wiring, from, to),
                          fmin(from->nominal.pcie, to->nominal.pcie));
}

static struct connection *connection_of(const berth_machine *machine, int from, int to)
{
    int row = from - BERTH_ORDINAL_HOST;
    int column = to - BERTH_ORDINAL_HOST;
    return &machine->fabric->connections[row * (machine->device_count + 1) + column];
}

berth_status routes_find(berth_machine *machine, const struct wiring *wiring)
{
    int count = machine->device_count;
    size_t side = (size_t)count + 1;
    machine->fabric->connections = heap_allocate(side * side * sizeof(struct connection));
    if (!machine->fabric->connections)
        return NO_HEAP("the routes");

    struct end ends[MAX_DEVICES];
    for (int ordinal = 0; ordinal < count; ordinal++)
        ends[ordinal] = end_of(&machine->devices[ordinal], wiring);

    const int host = BERTH_ORDINAL_HOST;
    connection_of(machine, host, host)->route =
        (berth_route){.link = BERTH_LINK_LOCAL, .bytes_per_second = WITHIN_HOST};
    for (int from = 0; from < count; from++) {
        const struct end *end = &ends[from];
        connection_of(machine, from, host)->route = connection_of(machine, host, from)->route =
            nvlink_or_pcie(end->card ? end->card->nvlink_to_host : 0, end->nominal.pcie);
        for (int to = 0; to < count; to++)
            connection_of(machine, from, to)->route = route_between(wiring, end, &ends[to]);
    }
    return BERTH_OK;
}

static berth_status check_end(const berth_machine *machine, const char *field, int end)
{
    if (end < BERTH_ORDINAL_HOST || end >= machine->device_count)
        return FAIL(BERTH_ERROR_INVALID,
                    "`%s` is %d, but must be -1 for the host, or one of the machine's %d device(s)",
                    field, end, machine->device_count);
    return BERTH_OK;
}

static berth_status override(berth_machine *machine, const berth_link_speed *link)
{
    TRY(check_end(machine, "from", link->from));
    TRY(check_end(machine, "to", link->to));
    if (!isnormal(link->bytes_per_second) || link->bytes_per_second < 0)
        return FAIL(BERTH_ERROR_INVALID,
                    "`bytes_per_second` from %d to %d is %g, but must be positive and finite",
                    link->from, link->to, link->bytes_per_second);
    struct connection *connection = connection_of(machine, link->from, link->to);
    connection->route.bytes_per_second = link->bytes_per_second;
    connection->given = true;
    return BERTH_OK;
}

berth_status routes_override(berth_machine *machine, const berth_link_speed *links, uint64_t count)
{
    if (count && !links)
        return FAIL(BERTH_ERROR_INVALID,
                    "berth_machine_desc: `links` is null, but `link_count` is %" PRIu64, count);
    TRY(count_check(count, (MAX_DEVICES + 1) * (MAX_DEVICES + 1), "link_count"));
    for (uint64_t i = 0; i < count; i++)
        if (override(machine, &links[i]) != BERTH_OK)
            return FAIL(BERTH_ERROR_INVALID, "berth_machine_desc: links[%" PRIu64 "]: %s", i,
                        berth_last_error());
    return BERTH_OK;
}

/* This is asked each time, since a device that runs out of peer slots loses a peer as it starts. */
static bool must_stage(const berth_machine *machine, int from, int to)
{
    return from != BERTH_ORDINAL_HOST && to != BERTH_ORDINAL_HOST &&
           !(machine->devices[from].reaches & BIT(to)) &&
           !(machine->devices[to].reaches & BIT(from));
}

berth_route fabric_route(const berth_machine *machine, int from, int to)
{
    const struct connection *connection = connection_of(machine, from, to);
    if (!must_stage(machine, from, to))
        return connection->route;
    double down = connection_of(machine, from, BERTH_ORDINAL_HOST)->route.bytes_per_second;
    double up = connection_of(machine, BERTH_ORDINAL_HOST, to)->route.bytes_per_second;
    return (berth_route){
        .link = BERTH_LINK_VIA_HOST,
        .bytes_per_second =
            connection->given ? connection->route.bytes_per_second : 1 / (1 / down + 1 / up),
    };
}
