#include "runtime/home.h"

#include "places/sites/site.h"

/* The memory of a split GPU belongs to any of its parts. */
static int part_in_use(const struct scheduler *scheduler, int device)
{
    const struct device *all = scheduler->machine->devices;
    EACH_BIT(part, scheduler->devices)
        if (devices_share_gpu(&all[part], &all[device]))
            return (int)part;
    return device;
}

static bool has_other_gpus(const struct scheduler *scheduler, int device)
{
    const struct device *all = scheduler->machine->devices;
    EACH_BIT(other, scheduler->devices)
        if (!devices_share_gpu(&all[other], &all[device]))
            return true;
    return false;
}

/* CUDA does not promise that a primary context can address it, so it is a memory apart. */
static berth_status locate_in_context(berth_context *context, CUcontext holder, memory_id *memory)
{
    struct scheduler *scheduler = &context->scheduler;
    struct device *device;
    const struct site *site;
    TRY(site_of_context(scheduler->machine, holder, &device, &site));
    TRY(context_check_device(context, device->ordinal));
    TRY(gpu_open(&scheduler->gpus[device->ordinal]));
    return annex_for_resource(&scheduler->annexes, site_resource(site), true, memory);
}

static berth_status locate_on_device(berth_context *context, void *address,
                                     struct whereabouts found, struct home *home)
{
    struct scheduler *scheduler = &context->scheduler;
    int device = part_in_use(scheduler, found.device);
    TRY(context_check_device(context, device));
    TRY(gpu_open(&scheduler->gpus[device]));
    if (found.context && found.context != scheduler->gpus[device].device->context)
        return locate_in_context(context, found.context, &home->memory);

    bool is_open = true;
    if (!found.context && has_other_gpus(scheduler, device))
        TRY(inspect_peer_access(scheduler->machine, address, &is_open));
    *home = (struct home){device_memory(device), !is_open};
    return BERTH_OK;
}

berth_status home_locate(berth_context *context, void *address, uint64_t span, struct home *home)
{
    struct whereabouts found;
    if ((uintptr_t)address > UINTPTR_MAX - span)
        return FAIL(BERTH_ERROR_INVALID, "its memory runs past the end of the address space");
    TRY(inspect_lasting_memory(context->scheduler.machine, address, span, &found));
    *home = (struct home){.memory = (memory_id)found.kind};
    if (found.kind == MEMORY_DEVICE)
        return locate_on_device(context, address, found, home);
    return found.kind == MEMORY_MANAGED ? context_check_managed(context) : BERTH_OK;
}
