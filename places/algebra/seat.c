/* Checking places against a machine. Every task comes this way. */
#include "places/algebra/kinds.h"
#include "places/inspect.h"
#include "places/topology/fabric.h"

static berth_status check_owner(const berth_machine *machine, const berth_machine *owner,
                                const char *what)
{
    return owner == machine ? BERTH_OK
                            : FAIL(BERTH_ERROR_INVALID, "the %s belongs to another machine", what);
}

static berth_status seat_on_host(const berth_machine *machine, struct seat *seat)
{
    int64_t node = detail_node(seat->exec.detail);
    if (node != NO_NODE)
        TRY(fabric_check_node(machine, node));
    seat->device = BERTH_ORDINAL_HOST;
    seat->node = (int)node;
    return BERTH_OK;
}

static berth_status seat_in_stream(berth_machine *machine, struct seat *seat)
{
    struct device *device;
    TRY(inspect_stream(machine, seat->exec.detail, 0, NULL, &device));
    seat->device = device->ordinal;
    seat->stream = seat->exec.detail;
    return BERTH_OK;
}

static berth_status seat_fill(berth_machine *machine, struct seat *seat)
{
    berth_exec exec = seat->exec;
    if (seat->site)
        return check_owner(machine, seat->site->device->machine, "execution place");
    switch (exec.kind) {
    case BERTH_EXEC_DEVICE:
        return machine_check_device(machine, exec.device);
    case BERTH_EXEC_HOST:
        return seat_on_host(machine, seat);
    case BERTH_EXEC_STREAM:
        return seat_in_stream(machine, seat);
    case BERTH_EXEC_DOMAIN:
        return site_of_domain(machine, exec.device, (uint32_t)(uintptr_t)exec.detail, &seat->site);
    default:
        return FAIL(BERTH_ERROR_INVALID, "one place to run is needed, not %s",
                    exec_name(exec).text);
    }
}

berth_status seat_find(berth_machine *machine, berth_exec exec, struct seat *seat)
{
    struct seat found = {exec, exec.device, NO_NODE, exec_site(exec), NULL};
    TRY(seat_fill(machine, &found));
    *seat = found;
    return BERTH_OK;
}

berth_status grid_find(berth_machine *machine, berth_exec exec, const struct grid **grid)
{
    const struct grid *found = exec_grid(exec);
    if (found) {
        TRY(check_owner(machine, found->base.machine, "grid"));
        *grid = found;
        return BERTH_OK;
    }
    struct seat seat;
    TRY(seat_find(machine, exec, &seat));
    return grid_intern(machine, &seat, (berth_grid_shape){0}, grid);
}

berth_status place_check_machine(const berth_machine *machine, berth_place place)
{
    switch (place_kind(place)) {
    case BERTH_PLACE_GREEN:
    case BERTH_PLACE_CUDA_CONTEXT:
        return check_owner(machine, ((const struct site *)place.detail)->device->machine, "place");
    case BERTH_PLACE_COMPOSITE:
    case BERTH_PLACE_REPLICATED:
        return check_owner(machine, ((const struct compound *)place.detail)->machine, "place");
    case BERTH_PLACE_USER:
        return check_owner(machine, ((const berth_resource *)place.detail)->machine, "place");
    case BERTH_PLACE_INVALID:
        return FAIL(BERTH_ERROR_INVALID, "the invalid place cannot be used");
    default:
        return BERTH_OK;
    }
}
