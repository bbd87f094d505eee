/* The front end of resources: checks once, so that no implementation has to. */
#include "places/resource.h"

#include "places/machine.h"
#include "support/status.h"

#include <inttypes.h>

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

static berth_status check_request(const berth_resource *resource, bool ordered, uint64_t bytes,
                                  uint64_t *alignment)
{
    const struct resource_operations *operations = resource->operations;
    if (ordered && !resource_is_ordered(resource))
        return FAIL(BERTH_ERROR_UNSUPPORTED, "%s is not stream-ordered", operations->name);
    if (*alignment & (*alignment - 1))
        return FAIL(BERTH_ERROR_INVALID, "the alignment %" PRIu64 " is not a power of two",
                    *alignment);
    if (*alignment > operations->most_alignment)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "%s has an alignment of at most %" PRIu64 ", not %" PRIu64, operations->name,
                    operations->most_alignment, *alignment);
    if (bytes > PTRDIFF_MAX)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY, "%" PRIu64 " bytes exceed the address space", bytes);
    if (*alignment < DEFAULT_ALIGNMENT)
        *alignment = DEFAULT_ALIGNMENT;
    return BERTH_OK;
}

static berth_status finish_allocation(const berth_resource *resource, berth_status status,
                                      uint64_t bytes, void *block, void **address)
{
    if (status != BERTH_OK)
        return FAIL(status, "allocating %" PRIu64 " bytes of %s: %s", bytes,
                    resource->operations->name, berth_last_error());
    *address = block;
    return BERTH_OK;
}

berth_status berth_resource_allocate(berth_resource *resource, uint64_t bytes, uint64_t alignment,
                                     void **address)
{
    REQUIRE(resource);
    REQUIRE(address);
    TRY(check_request(resource, false, bytes, &alignment));
    void *block = NULL;
    berth_status status =
        bytes ? resource->operations->allocate(resource, bytes, alignment, &block) : BERTH_OK;
    return finish_allocation(resource, status, bytes, block, address);
}

berth_status berth_resource_allocate_async(berth_resource *resource, uint64_t bytes,
                                           uint64_t alignment, berth_stream stream, void **address)
{
    REQUIRE(resource);
    REQUIRE(address);
    TRY(check_request(resource, true, bytes, &alignment));
    void *block = NULL;
    berth_status status =
        bytes ? resource->operations->allocate_async(resource, bytes, alignment, stream, &block)
              : BERTH_OK;
    return finish_allocation(resource, status, bytes, block, address);
}

berth_status berth_resource_deallocate(berth_resource *resource, void *address, uint64_t bytes,
                                       uint64_t alignment)
{
    REQUIRE(resource);
    TRY(check_request(resource, false, bytes, &alignment));
    return address ? resource->operations->deallocate(resource, address, bytes, alignment)
                   : BERTH_OK;
}

berth_status berth_resource_deallocate_async(berth_resource *resource, void *address,
                                             uint64_t bytes, uint64_t alignment,
                                             berth_stream stream)
{
    REQUIRE(resource);
    TRY(check_request(resource, true, bytes, &alignment));
    return address
               ? resource->operations->deallocate_async(resource, address, bytes, alignment, stream)
               : BERTH_OK;
}

void resource_trim(berth_resource *resource)
{
    if (resource->operations->trim)
        resource->operations->trim(resource);
}
