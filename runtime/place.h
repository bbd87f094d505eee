/* From the places that callers name to the scheduler's memories. */
#ifndef BERTH_RUNTIME_PLACE_H
#define BERTH_RUNTIME_PLACE_H

#include "places/algebra/compound.h"
#include "runtime/context.h"

/* What a CPU uses for the host place: the home if it is there, else whatever suits later. */
static inline memory_id host_memory_for_cpu(const berth_data *data)
{
    return data->home_memory <= MEMORY_PINNED ? data->home_memory : (memory_id)MEMORY_OF_HOST;
}

berth_status place_resolve_named(const berth_data *data, berth_place place, int device,
                                 memory_id *memory);

static inline memory_id affine_memory(const berth_data *data, int device)
{
    if (device == ON_HOST)
        return host_memory_for_cpu(data);
    return device == ON_ANY_DEVICE ? (memory_id)MEMORY_OF_TASK : device_memory(device);
}

/* As far as it can be told before the task is placed. `device` may be ON_HOST or ON_ANY_DEVICE.
 * Replicated places are refused. Once it has succeeded, the same call cannot fail. */
static inline berth_status place_resolve(const berth_data *data, berth_place place, int device,
                                         memory_id *memory)
{
    if (place.kind == BERTH_PLACE_AFFINE)
        *memory = affine_memory(data, device);
    else
        TRY(place_resolve_named(data, place, device, memory));
    if (!data->bytes)
        *memory = data->home_memory;
    return BERTH_OK;
}

/* The devices in whose own memory the grid's members keep their copies. */
uint64_t grid_replica_devices(const struct grid *grid);

#endif
