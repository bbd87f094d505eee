/* The life of a machine's sites, and the contexts of the caller's among them. */
#include "places/context_resource.h"
#include "places/inspect.h"
#include "places/sites/registry.h"
#include "support/heap.h"
#include "support/settings.h"

#include <stdlib.h>

struct foreign_site {
    struct site site;
    struct context_resource memory;
    struct foreign_site *next;
};

berth_status sites_open(berth_machine *machine, const berth_machine_desc *desc)
{
    uint64_t split;
    uint64_t domains;
    TRY(setting_number(SETTING_DEVICE_SPLIT, desc->device_split, &split));
    TRY(setting_number(SETTING_DOMAINS, desc->domains, &domains));
    machine->sites = heap_allocate(sizeof *machine->sites);
    if (!machine->sites)
        return NO_HEAP("the sites");
    machine->device_split = (int)split;
    machine->sites->domain_count = (uint32_t)domains;
    return BERTH_OK;
}

berth_status sites_split_gpus(berth_machine *machine)
{
    if (machine->device_split > 1)
        for (int first = 0; first < machine->device_count; first += machine->device_split)
            TRY(divide_into_parts(&machine->devices[first]));
    return BERTH_OK;
}

berth_status site_start_part(struct device *device)
{
    struct sites *sites = device->machine->sites;
    struct group *part = sites->parts[device->ordinal];
    if (!part)
        return BERTH_OK;
    lock_take(&sites->lock);
    berth_status status = group_open(part);
    lock_drop(&sites->lock);
    return status;
}

void sites_close(berth_machine *machine)
{
    struct sites *sites = machine->sites;
    if (!sites)
        return;
    for (int ordinal = 0; ordinal < machine->device_count; ordinal++)
        kept_streams_destroy(&machine->devices[ordinal], sites->kept[ordinal]);
    /* Newest first, so that each goes before the one that it was split from. */
    for (struct group *group = sites->last_made; group; group = group->made_before)
        CU(machine->driver, GreenCtxDestroy)(group->site.green);
    while (sites->divisions) {
        struct division *first = sites->divisions;
        sites->divisions = first->next;
        free(first);
    }
    while (sites->foreign) {
        struct foreign_site *first = sites->foreign;
        sites->foreign = first->next;
        free(first);
    }
    free(sites);
}

/* A handle may be reused for another device's context, so both must match. */
static berth_status intern_foreign(struct device *device, CUcontext context,
                                   const struct site **site)
{
    struct sites *sites = device->machine->sites;
    struct foreign_site *found = sites->foreign;
    while (found && !(found->site.foreign == context && found->site.device == device))
        found = found->next;
    if (!found) {
        found = heap_allocate(sizeof *found);
        if (!found)
            return NO_HEAP("a context's place");
        found->site = (struct site){.device = device, .foreign = context};
        context_resource_init(&found->memory, &device->resource, context);
        found->next = sites->foreign;
        sites->foreign = found;
    }
    *site = &found->site;
    return BERTH_OK;
}

berth_status site_of_context(berth_machine *machine, CUcontext context, struct device **device,
                             const struct site **site)
{
    struct device *owner;
    const struct site *found = NULL;
    TRY(machine_check_device(machine, 0));
    TRY(inspect_context(machine, context, &owner));
    TRY(device_start(owner));
    if (context != owner->context) {
        lock_take(&machine->sites->lock);
        berth_status status = intern_foreign(owner, context, &found);
        lock_drop(&machine->sites->lock);
        TRY(status);
    }
    *device = owner;
    *site = found;
    return BERTH_OK;
}

berth_resource *site_resource(const struct site *site)
{
    return &((struct foreign_site *)site)->memory.base.resource;
}
