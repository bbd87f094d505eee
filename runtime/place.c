#include "runtime/place.h"

berth_status place_resolve_named(const berth_data *data, berth_place place, int device,
                                 memory_id *memory)
{
    const berth_context *context = data->context;
    bool has_gpu = context->scheduler.devices;
    switch (place.kind) {
    case BERTH_PLACE_AUTO:
        if (device == ON_HOST && has_gpu)
            return FAIL(BERTH_ERROR_INVALID,
                        "the auto place is a device, and this runs on the host");
        *memory = affine_memory(data, device);
        return BERTH_OK;
    case BERTH_PLACE_HOST:
        *memory = device == ON_HOST ? host_memory_for_cpu(data) : (memory_id)MEMORY_PINNED;
        return BERTH_OK;
    case BERTH_PLACE_MANAGED:
        *memory = has_gpu ? (memory_id)MEMORY_MANAGED : host_memory_for_cpu(data);
        return context_check_managed(context);
    case BERTH_PLACE_DEVICE:
        TRY(context_check_device(context, place.device));
        *memory = device_memory(place.device);
        return BERTH_OK;
    default:
        return FAIL(BERTH_ERROR_INVALID, "%d is no kind of place", (int)place.kind);
    }
}
