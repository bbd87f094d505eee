#include "runtime/place.h"

#include "places/algebra/kinds.h"
#include "places/composite/partition.h"
#include "places/topology/fabric.h"
#include "scheduler/device_threads.h"

static memory_id host_memory(const berth_data *data, int device)
{
    return device == ON_HOST ? host_memory_for_cpu(data) : (memory_id)MEMORY_PINNED;
}

static berth_status resolve_resource(berth_context *context, berth_resource *resource,
                                     memory_id *memory)
{
    memory_id base = resource_memory(resource);
    if (is_device_memory(base))
        TRY(context_check_device(context, memory_device(base)));
    if (base == MEMORY_MANAGED)
        TRY(context_check_managed(context));
    TRY(device_threads_need_mover(&context->scheduler));
    return annex_for_resource(&context->scheduler.annexes, resource, false, memory);
}

static berth_status resolve_host(const berth_data *data, int64_t node, int device,
                                 memory_id *memory)
{
    struct scheduler *scheduler = &data->context->scheduler;
    *memory = host_memory(data, device);
    if (node == NO_NODE)
        return BERTH_OK;
    TRY(fabric_check_node(scheduler->machine, node));
    berth_resource *resource = fabric_pinned_on(scheduler->machine, (int)node);
    if (resource == &scheduler->machine->pinned)
        return BERTH_OK;
    return resolve_resource(data->context, resource, memory);
}

static berth_status resolve_on_device(berth_context *context, berth_place place, memory_id *memory)
{
    const struct site *site = place.detail;
    TRY(context_check_device(context, place.device));
    *memory = device_memory(place.device);
    if (place.kind == BERTH_PLACE_CUDA_CONTEXT)
        return annex_for_resource(&context->scheduler.annexes, site_resource(site), true, memory);
    if (place.kind != BERTH_PLACE_DOMAIN)
        return BERTH_OK;
    return site_of_domain(context->scheduler.machine, place.device,
                          (uint32_t)(uintptr_t)place.detail, &site);
}

/* One that lies in a single memory is that memory. */
static berth_status resolve_composite(const berth_data *data, const struct composite *composite,
                                      int device, memory_id *memory)
{
    const struct grid *grid = composite->grid;
    TRY(context_check_devices(data->context, grid->devices));
    TRY(partition_check(&composite->partition, data->rank));
    if (!grid->devices || !data->bytes)
        *memory = host_memory(data, device);
    else if (!grid->has_host && is_one_bit(grid->devices))
        *memory = device_memory((int)lowest_bit(grid->devices));
    else
        return annex_for_composite(&data->context->scheduler.annexes, composite, data, memory);
    return BERTH_OK;
}

berth_status place_resolve_named(const berth_data *data, berth_place place, int device,
                                 memory_id *memory)
{
    berth_context *context = data->context;
    bool has_gpu = context->scheduler.devices;
    TRY(place_check_machine(context->scheduler.machine, place));
    switch (place.kind) {
    case BERTH_PLACE_AUTO:
        if (device == ON_HOST && has_gpu)
            return FAIL(BERTH_ERROR_INVALID,
                        "the auto place is a device, and this runs on the host");
        *memory = affine_memory(data, device);
        return BERTH_OK;
    case BERTH_PLACE_HOST:
        return resolve_host(data, detail_node(place.detail), device, memory);
    case BERTH_PLACE_MANAGED:
        *memory = has_gpu ? (memory_id)MEMORY_MANAGED : host_memory_for_cpu(data);
        return context_check_managed(context);
    case BERTH_PLACE_USER:
        return resolve_resource(context, (berth_resource *)place.detail, memory);
    case BERTH_PLACE_COMPOSITE:
        return resolve_composite(data, place.detail, device, memory);
    default:
        if (place_is_on_device(place))
            return resolve_on_device(context, place, memory);
        return FAIL(BERTH_ERROR_INVALID, "one instance is meant here, not those of %s",
                    place_name(place).text);
    }
}

uint64_t grid_replica_devices(const struct grid *grid)
{
    uint64_t devices = 0;
    for (const struct seat *seat = grid->seats; seat < grid->seats + grid->count; seat++)
        if (seat->device >= 0 && !(seat->site && seat->site->foreign))
            devices |= BIT(seat->device);
    return devices;
}
