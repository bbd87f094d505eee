/* Slicing views, and hints about the managed memory under them. */
#include "places/algebra/kinds.h"
#include "places/inspect.h"
#include "places/pointer.h"
#include "places/stream_order.h"

#include <berth/view.h>

#include <inttypes.h>

berth_status berth_const_view_slice(berth_const_view view, uint64_t offset, uint64_t bytes,
                                    berth_const_view *slice)
{
    REQUIRE(slice);
    TRY(pointer_check_view("view", view));
    if (offset > view.bytes || bytes > view.bytes - offset)
        return FAIL(BERTH_ERROR_INVALID,
                    "%" PRIu64 " bytes at offset %" PRIu64 " do not fit in a view of %" PRIu64,
                    bytes, offset, view.bytes);
    *slice = berth_const_view_of(view.address ? (const char *)view.address + offset : NULL, bytes);
    return BERTH_OK;
}

berth_status berth_view_slice(berth_view view, uint64_t offset, uint64_t bytes, berth_view *slice)
{
    REQUIRE(slice);
    berth_const_view part;
    TRY(berth_const_view_slice(berth_view_const(view), offset, bytes, &part));
    *slice = berth_view_of((void *)part.address, part.bytes);
    return BERTH_OK;
}

struct hint {
    berth_machine *machine;
    CUmemLocation location;
    bool applies; /* or there is nothing to do */
};

static berth_status locate(berth_machine *machine, berth_place place, CUmemLocation *location)
{
    if (place.kind == BERTH_PLACE_HOST) {
        *location = (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_HOST};
        return BERTH_OK;
    }
    if (place.kind != BERTH_PLACE_DEVICE)
        return FAIL(BERTH_ERROR_INVALID, "managed pages belong on the host or a device, not %s",
                    place_name(place).text);
    TRY(machine_check_device(machine, place.device));
    *location = device_location(&machine->devices[place.device]);
    return BERTH_OK;
}

static berth_status prepare(berth_machine *machine, berth_const_view view, berth_place place,
                            struct hint *hint)
{
    TRY(pointer_check_view("view", view));
    TRY(machine_or_default(&machine));
    *hint = (struct hint){.machine = machine};
    TRY(locate(machine, place, &hint->location));
    if (!machine->driver || !view.bytes)
        return BERTH_OK;
    struct whereabouts whereabouts;
    TRY(inspect_memory(machine, view.address, view.bytes, &whereabouts));
    if (whereabouts.kind != MEMORY_MANAGED)
        return FAIL(BERTH_ERROR_INVALID, "%p is not managed memory", view.address);
    struct device *device = place.kind == BERTH_PLACE_DEVICE ? &machine->devices[place.device]
                                                             : inspect_device_in_use(machine);
    hint->applies = device->shares_managed;
    return device_start(device);
}

berth_status berth_view_advise(berth_machine *machine, berth_const_view view, berth_advice advice,
                               berth_place place)
{
    static const CUmem_advise for_cuda[] = {
        [BERTH_ADVISE_READ_MOSTLY] = CU_MEM_ADVISE_SET_READ_MOSTLY,
        [BERTH_ADVISE_NOT_READ_MOSTLY] = CU_MEM_ADVISE_UNSET_READ_MOSTLY,
        [BERTH_ADVISE_PREFER] = CU_MEM_ADVISE_SET_PREFERRED_LOCATION,
        [BERTH_ADVISE_NO_PREFERENCE] = CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION,
        [BERTH_ADVISE_ACCESSED_BY] = CU_MEM_ADVISE_SET_ACCESSED_BY,
        [BERTH_ADVISE_NOT_ACCESSED_BY] = CU_MEM_ADVISE_UNSET_ACCESSED_BY,
    };
    if (advice < BERTH_ADVISE_READ_MOSTLY || advice > BERTH_ADVISE_NOT_ACCESSED_BY)
        return FAIL(BERTH_ERROR_INVALID, "`advice` is %d, which is no berth_advice", (int)advice);
    bool takes_place = advice == BERTH_ADVISE_PREFER || advice >= BERTH_ADVISE_ACCESSED_BY;
    struct hint hint;
    TRY(prepare(machine, view, takes_place ? place : berth_place_host(), &hint));
    if (!hint.applies)
        return BERTH_OK;
    struct device *device = inspect_device_in_use(hint.machine);
    TRY(device_enter(device));
    CUresult result = CU(device->driver, MemAdvise)(as_device_pointer(view.address), view.bytes,
                                                    for_cuda[advice], hint.location);
    device_leave(device);
    return driver_check(device->driver, result, "advising on managed memory");
}

static berth_status prefetch(berth_machine *machine, berth_const_view view, berth_place place,
                             berth_stream stream, bool wait)
{
    struct hint hint;
    TRY(prepare(machine, view, place, &hint));
    if (!hint.applies)
        return BERTH_OK;
    struct driver *driver = hint.machine->driver;
    TRY(stream_context_enter(hint.machine, stream));
    CUresult result = CU(driver, MemPrefetchAsync)(as_device_pointer(view.address), view.bytes,
                                                   hint.location, 0, stream);
    if (result == CUDA_SUCCESS && wait)
        result = stream_drain(driver, stream);
    context_leave(driver);
    return driver_check(driver, result, "prefetching managed memory");
}

berth_status berth_view_prefetch(berth_machine *machine, berth_const_view view, berth_place place)
{
    return prefetch(machine, view, place, NULL, true);
}

berth_status berth_view_prefetch_async(berth_machine *machine, berth_const_view view,
                                       berth_place place, berth_stream stream)
{
    return prefetch(machine, view, place, stream, false);
}
