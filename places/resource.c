/* Resources as objects: the defaults, references, and what can be asked of one. */
#include "places/resource.h"

#include "places/algebra/kinds.h"
#include "places/inspect.h"
#include "places/topology/fabric.h"
#include "support/descriptor.h"
#include "support/heap.h"

#include <berth/stream.h>

#include <stdlib.h>

static berth_status resource_of_host(berth_machine *machine, int64_t node,
                                     berth_resource **resource)
{
    if (node != NO_NODE)
        TRY(fabric_check_node(machine, node));
    *resource = fabric_pinned_on(machine, (int)node);
    return BERTH_OK;
}

/* Green contexts and domains have no memory but their device's. */
static berth_status resource_of_device(berth_machine *machine, berth_place place,
                                       berth_resource **resource)
{
    const struct site *site;
    TRY(machine_check_device(machine, place.device));
    if (place.kind == BERTH_PLACE_DOMAIN)
        TRY(site_of_domain(machine, place.device, (uint32_t)(uintptr_t)place.detail, &site));
    *resource = &machine->devices[place.device].resource;
    return BERTH_OK;
}

berth_status berth_place_resource(berth_machine *machine, berth_place place,
                                  berth_resource **resource)
{
    REQUIRE(resource);
    TRY(machine_or_default(&machine));
    TRY(place_check_machine(machine, place));
    switch (place.kind) {
    case BERTH_PLACE_HOST:
        return resource_of_host(machine, detail_node(place.detail), resource);
    case BERTH_PLACE_MANAGED:
        *resource = &machine->managed;
        return BERTH_OK;
    case BERTH_PLACE_DEVICE:
    case BERTH_PLACE_GREEN:
    case BERTH_PLACE_DOMAIN:
        return resource_of_device(machine, place, resource);
    case BERTH_PLACE_CUDA_CONTEXT:
        *resource = site_resource(place.detail);
        return BERTH_OK;
    case BERTH_PLACE_USER:
        *resource = (berth_resource *)place.detail;
        return BERTH_OK;
    default:
        return FAIL(BERTH_ERROR_INVALID, "only a place that is one memory has a resource, not %s",
                    place_name(place).text);
    }
}

berth_status resource_standard(berth_machine *machine, berth_place place, berth_resource **resource)
{
    if (place.kind != BERTH_PLACE_HOST && place.kind != BERTH_PLACE_MANAGED &&
        place.kind != BERTH_PLACE_DEVICE)
        return FAIL(BERTH_ERROR_INVALID,
                    "a resource lies in host, managed or device memory, not at %s",
                    place_name(place).text);
    return berth_place_resource(machine, place, resource);
}

berth_status berth_resource_pageable(berth_machine *machine, berth_resource **resource)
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
    return descriptor_write(info, info_size, &full, sizeof full, "berth_resource_info");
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
