#include "scheduler/home_pinning.h"

#include "places/pinning.h"
#include "scheduler/scheduler.h"

void home_pin(struct scheduler *scheduler, berth_data *data, int device)
{
    berth_counters *counters = &scheduler->counters;
    if (data->bytes > scheduler->pin_cap - counters->registered_bytes)
        return;
    data->pin = PIN_NONE;
    counters->registered_bytes += data->bytes;
    scheduler_unlock(scheduler);
    bool pinned = pinning_begin(scheduler->gpus[device].device, data->home.address, data->bytes,
                                datum_pinning(data));
    scheduler_lock(scheduler);
    if (pinned)
        data->pin = PIN_HELD;
    else
        counters->registered_bytes -= data->bytes;
}

void home_unpin(struct scheduler *scheduler, berth_data *data)
{
    if (data->pin != PIN_HELD)
        return;
    data->pin = PIN_NONE;
    scheduler_unlock(scheduler);
    pinning_end(datum_pinning(data));
    scheduler_lock(scheduler);
    scheduler->counters.registered_bytes -= data->bytes;
}
