/* Raw memory at a place. */
#include "places/algebra/kinds.h"
#include "places/algebra/mapped.h"
#include "places/algebra/physical.h"
#include "places/shape.h"

#include <berth/place_memory.h>
#include <berth/stream.h>

#include <inttypes.h>

static berth_status check_place(berth_machine **machine, berth_place place)
{
    TRY(machine_or_default(machine));
    TRY(place_check_machine(*machine, place));
    if (!berth_place_is_resolved(place))
        return FAIL(BERTH_ERROR_INVALID, "%s is not resolved, so it cannot allocate",
                    place_name(place).text);
    if (place.kind == BERTH_PLACE_REPLICATED)
        return FAIL(BERTH_ERROR_INVALID, "a replicated place cannot allocate, but its members can");
    return BERTH_OK;
}

berth_status berth_place_allocate(berth_machine *machine, berth_place place, uint64_t bytes,
                                  berth_stream stream, void **address)
{
    REQUIRE(address);
    TRY(check_place(&machine, place));
    if (place.kind == BERTH_PLACE_COMPOSITE)
        return FAIL(BERTH_ERROR_INVALID,
                    "a composite place needs a shape: use berth_place_allocate_nd");
    berth_resource *resource;
    TRY(berth_place_resource(machine, place, &resource));
    if (resource_is_ordered(resource))
        return berth_resource_allocate_async(resource, bytes, 0, stream, address);
    return berth_resource_allocate(resource, bytes, 0, address);
}

berth_status berth_place_allocate_nd(berth_machine *machine, berth_place place, berth_shape shape,
                                     berth_stream stream, void **address)
{
    REQUIRE(address);
    TRY(check_place(&machine, place));
    uint64_t bytes;
    uint64_t span_bytes;
    TRY(shape_resolve(&shape, &bytes, &span_bytes));
    if (span_bytes != bytes)
        return FAIL(BERTH_ERROR_INVALID, "the array must be packed, but its strides leave gaps");
    if (place.kind != BERTH_PLACE_COMPOSITE)
        return berth_place_allocate(machine, place, bytes, stream, address);
    if (bytes)
        return mapped_allocate(place.detail, &shape, bytes, address);
    *address = NULL;
    return BERTH_OK;
}

/* A default stream means that of the place's own context. */
static berth_status await_stream(berth_place place, const berth_resource *resource,
                                 berth_stream stream)
{
    if (place.kind != BERTH_PLACE_CUDA_CONTEXT)
        return resource_await(resource, stream);
    berth_machine *machine = resource->machine;
    TRY(context_enter_insisting(machine->driver, ((const struct site *)place.detail)->foreign));
    berth_status status = berth_stream_wait(machine, stream);
    context_leave(machine->driver);
    return status;
}

static berth_status deallocate(berth_machine *machine, berth_place place, void *address,
                               uint64_t bytes, berth_stream stream)
{
    if (place.kind == BERTH_PLACE_COMPOSITE)
        return mapped_free(place.detail, address, bytes, stream);
    berth_resource *resource;
    TRY(berth_place_resource(machine, place, &resource));
    if (resource_is_ordered(resource))
        return berth_resource_deallocate_async(resource, address, bytes, 0, stream);
    berth_status waited = await_stream(place, resource, stream);
    if (!block_is_gone(waited))
        return waited;
    TRY(berth_resource_deallocate(resource, address, bytes, 0));
    return waited;
}

berth_status berth_place_deallocate(berth_machine *machine, berth_place place, void *address,
                                    uint64_t bytes, berth_stream stream)
{
    TRY(check_place(&machine, place));
    if (!address)
        return BERTH_OK;
    berth_status status = deallocate(machine, place, address, bytes, stream);
    if (status != BERTH_OK)
        return FAIL(status, "deallocating %p at %s: %s", address, place_name(place).text,
                    berth_last_error());
    return BERTH_OK;
}

berth_status berth_place_mem_create(berth_machine *machine, berth_place place, uint64_t bytes,
                                    uint64_t *handle)
{
    REQUIRE(handle);
    TRY(check_place(&machine, place));
    if (place.kind != BERTH_PLACE_HOST && !place_is_on_device(place))
        return FAIL(BERTH_ERROR_UNSUPPORTED, "%s has no physical handles", place_name(place).text);
    TRY(machine_check_device(machine, 0));
    berth_exec exec;
    struct seat seat;
    TRY(berth_place_affine_exec(place, &exec));
    TRY(seat_find(machine, exec, &seat));

    uint64_t unit;
    TRY(physical_granularity(machine, seat.device, seat.node, &unit));
    if (!bytes || bytes % unit)
        return FAIL(BERTH_ERROR_INVALID,
                    "physical memory of %s comes in multiples of %" PRIu64 " bytes, not %" PRIu64,
                    place_name(place).text, unit, bytes);
    CUmemGenericAllocationHandle made;
    TRY(physical_create(machine, seat.device, seat.node, bytes, &made));
    *handle = made;
    return BERTH_OK;
}

berth_status berth_place_mem_release(berth_machine *machine, uint64_t handle)
{
    TRY(machine_or_default(&machine));
    TRY(machine_check_device(machine, 0));
    if (!handle)
        return FAIL(BERTH_ERROR_INVALID, "zero is no physical handle");
    return driver_check(machine->driver, CU(machine->driver, MemRelease)(handle),
                        "releasing physical memory");
}
