/* Resources as objects: the defaults, references, and what can be asked of one. */
#include "places/resource.h"

#include "places/inspect.h"
#include "support/descriptor.h"
#include "support/heap.h"

#include <berth/stream.h>

#include <stdlib.h>

berth_status berth_place_resource(berth_machine *machine, berth_place place,
                                  berth_resource **resource)
{
    REQUIRE(resource);
    TRY(machine_or_default(&machine));
    switch (place.kind) {
    case BERTH_PLACE_HOST:
        *resource = &machine->pinned;
        return BERTH_OK;
    case BERTH_PLACE_MANAGED:
        *resource = &machine->managed;
        return BERTH_OK;
    case BERTH_PLACE_DEVICE:
        TRY(machine_check_device(machine, place.device));
        *resource = &machine->devices[place.device].resource;
        return BERTH_OK;
    default:
        return FAIL(BERTH_ERROR_INVALID,
                    "only the host, managed and device places have a resource, not kind %d",
                    (int)place.kind);
    }
}

berth_status berth_pageable_resource(berth_machine *machine, berth_resource **resource)
{
    REQUIRE(resource);
    TRY(machine_or_default(&machine));
    *resource = &machine->pageable;
    return BERTH_OK;
}

void *resource_create(size_t bytes, const struct resource_operations *operations,
                      berth_machine *machine, berth_place place)
{
    struct created_resource *made = heap_allocate(bytes);
    if (!made) {
        (void)NO_HEAP("a resource");
        return NULL;
    }
    made->operations = *operations;
    made->resource = resource_make(&made->operations, machine, place);
    made->resource.references = 1;
    machine->resources++;
    return made;
}

berth_resource *berth_resource_retain(berth_resource *resource)
{
    if (resource && resource->references)
        resource->references++;
    return resource;
}

void berth_resource_release(berth_resource *resource)
{
    if (!resource || !resource->references || --resource->references)
        return;
    if (resource->operations->destroy)
        resource->operations->destroy(resource);
    resource->machine->resources--;
    free(resource);
}

static uint64_t capabilities_of(const berth_resource *resource)
{
    return resource->operations->capabilities |
           (resource_is_ordered(resource) ? BERTH_RESOURCE_ORDERED : 0U);
}

bool berth_resource_has(const berth_resource *resource, uint64_t capabilities)
{
    return resource && (capabilities_of(resource) & capabilities) == capabilities;
}

berth_status berth_resource_query_sized(const berth_resource *resource, berth_resource_info *info,
                                        size_t info_size)
{
    REQUIRE(resource);
    REQUIRE(info);
    berth_resource_info full = {
        .name = resource->operations->name,
        .machine = resource->machine,
        .place = resource->place,
        .alignment = resource->alignment,
        .capabilities = capabilities_of(resource),
    };
    descriptor_write(info, info_size, &full, sizeof full);
    return BERTH_OK;
}

void resource_trim(berth_resource *resource)
{
    if (resource->operations->trim)
        resource->operations->trim(resource);
}

berth_status resource_enter(const berth_resource *resource)
{
    if (resource->place.kind != BERTH_PLACE_DEVICE)
        return BERTH_OK;
    return device_enter_insisting(&resource->machine->devices[resource->place.device]);
}

void resource_leave(const berth_resource *resource)
{
    if (resource->place.kind == BERTH_PLACE_DEVICE)
        device_leave(&resource->machine->devices[resource->place.device]);
}

berth_status resource_return(const berth_resource *resource, unsigned edition, berth_status status)
{
    resource_leave(resource);
    if (status != BERTH_OK && edition == message_edition())
        set_message("the caller's function reported: %s", berth_status_name(status));
    return status;
}

berth_status resource_await(const berth_resource *resource, berth_stream stream)
{
    if (!resource->machine->driver)
        return BERTH_OK;
    TRY(resource_enter(resource));
    berth_status status = berth_stream_wait(resource->machine, stream);
    resource_leave(resource);
    return status;
}
