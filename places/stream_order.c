#include "places/stream_order.h"

#include "places/inspect.h"

#include <berth/stream.h>

berth_status stream_context_enter(berth_machine *machine, berth_stream stream)
{
    CUcontext context = NULL;
    TRY(inspect_stream_context(machine, stream, &context));
    if (!context)
        TRY(inspect_context_in_use(machine, &context));
    return context_enter(machine->driver, context);
}

berth_status berth_stream_wait(berth_machine *machine, berth_stream stream)
{
    TRY(machine_or_default(&machine));
    if (!machine->driver)
        return BERTH_OK;
    /* Memory is often about to be reused, so this tries twice. */
    if (stream_context_enter(machine, stream) != BERTH_OK)
        TRY(stream_context_enter(machine, stream));
    CUresult result = stream_drain(machine->driver, stream);
    context_leave(machine->driver);
    return driver_check(machine->driver, result, "waiting for a stream");
}

/* The event is the caller's to destroy, even after a failure. */
static berth_status mark(berth_machine *machine, berth_stream stream, CUevent *event)
{
    struct driver *driver = machine->driver;
    TRY(stream_context_enter(machine, stream));
    CUresult result = CU(driver, EventCreate)(event, CU_EVENT_DISABLE_TIMING);
    if (result == CUDA_SUCCESS)
        result = CU(driver, EventRecord)(*event, stream);
    context_leave(machine->driver);
    return driver_check(driver, result, "marking the producer's stream");
}

static berth_status follow(berth_machine *machine, berth_stream stream, CUevent event)
{
    TRY(stream_context_enter(machine, stream));
    CUresult result = CU(machine->driver, StreamWaitEvent)(stream, event, 0);
    context_leave(machine->driver);
    return driver_check(machine->driver, result, "making the consumer's stream wait");
}

berth_status berth_stream_wait_stream(berth_machine *machine, berth_stream consumer,
                                      berth_stream producer)
{
    TRY(machine_or_default(&machine));
    if (!machine->driver || consumer == producer)
        return BERTH_OK;
    CUevent event = NULL;
    berth_status status = mark(machine, producer, &event);
    if (status == BERTH_OK)
        status = follow(machine, consumer, event);
    if (event)
        CU(machine->driver, EventDestroy)(event);
    return status;
}
