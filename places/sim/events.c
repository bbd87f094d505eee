/* Events: snapshots of a stream, for other streams or the host to wait for. */
#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/checker.h"
#include "places/sim/collectives.h"
#include "places/sim/contexts.h"
#include "places/sim/streams.h"
#include "places/sim/timeline.h"

#include <math.h>
#include <stdlib.h>

#define FIRST_PATIENCE 1e-6

static CUresult find_event(struct sim *sim, const char *call, CUevent handle, struct event **event)
{
    *event = sim_handles_find(&sim->event_handles, handle);
    if (!*event)
        return REFUSE(sim, CUDA_ERROR_INVALID_HANDLE,
                      "stale handle: %s with an event that is destroyed or not this machine's",
                      call);
    return CUDA_SUCCESS;
}

static CUresult create(CUevent *handle, unsigned flags)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    struct sim_device *device;
    CU_TRY(sim_need_healthy_context(sim, "cuEventCreate", &device));
    if (flags & ~(unsigned)(CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING))
        return CUDA_ERROR_INVALID_VALUE;
    struct event *event = malloc(sizeof *event);
    CUevent added = event ? sim_handles_add(&sim->event_handles, event) : NULL;
    if (!added) {
        free(event);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *event = (struct event){.device = device, .timed = !(flags & CU_EVENT_DISABLE_TIMING)};
    *handle = added;
    return CUDA_SUCCESS;
}

static void free_event(struct event *event)
{
    free(event->clock.counts);
    free(event->frontier.nodes);
    free(event);
}

static CUresult destroy(CUevent handle)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct event *event;
    CU_TRY(find_event(sim, "cuEventDestroy", handle, &event));
    const struct sim_device *device = event->device;
    sim_handles_remove(&sim->event_handles, handle);
    free_event(event);
    return sim_sticky_error(device);
}

void sim_events_close(struct sim *sim)
{
    for (uint32_t i = 0; i < sim->event_handles.count; i++)
        if (sim->event_handles.slots[i].object)
            free_event(sim->event_handles.slots[i].object);
    free(sim->event_handles.slots);
}

static CUresult record(CUevent handle, CUstream stream_handle)
{
    ENTER(CALL_ENQUEUE, COST_RECORD);
    struct event *event;
    struct stream *stream;
    CU_TRY(find_event(sim, "cuEventRecord", handle, &event));
    CU_TRY(sim_use_stream(sim, "cuEventRecord", stream_handle, &stream));
    if (event->device != stream->device)
        return REFUSE(sim, CUDA_ERROR_INVALID_HANDLE,
                      "wrong context: an event of device %d is recorded on a stream of device %d",
                      event->device->ordinal, stream->device->ordinal);
    if (stream->capture)
        return sim_capture_record(sim, stream, event);
    sim_check_launched(sim, stream);
    if (!sim_clock_widen(&event->clock, stream->clock.width))
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (event->timed) {
        struct operation *stamp =
            sim_operation_create((struct operation){.kind = OPERATION_STAMP, .stamped = handle});
        if (!stamp)
            return CUDA_ERROR_OUT_OF_MEMORY;
        sim_enqueue(sim, stream, stamp);
    }
    sim_clock_reset(&event->clock);
    sim_clock_join(&event->clock, &stream->clock);
    event->point = sim_stream_end(stream);
    event->capture = 0;
    event->patience = FIRST_PATIENCE;
    if (event->timed)
        sim_wait_for_room(sim, stream);
    return CUDA_SUCCESS;
}

static CUresult wait_in_stream(CUstream stream_handle, CUevent handle, unsigned flags)
{
    ENTER(CALL_ENQUEUE, COST_STREAM_WAIT);
    struct event *event;
    struct stream *stream;
    if (flags != CU_EVENT_WAIT_DEFAULT)
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(find_event(sim, "cuStreamWaitEvent", handle, &event));
    CU_TRY(sim_use_stream(sim, "cuStreamWaitEvent", stream_handle, &stream));
    if (stream->capture || event->capture)
        return sim_capture_wait(sim, stream, event);
    return sim_order_after(sim, stream, event->point, &event->clock);
}

/* Each poll lets twice the time pass, so work of any length takes a few dozen. Time stands still
 * while all that is left waits for a twin that another thread is running. */
static void reward_polling(struct sim *sim, struct event *event)
{
    struct point point = event->point;
    double deadline = sim->now + event->patience * (1 + sim_chance(sim));
    sim_break_deadlock(sim);
    if (sim_anything_due(sim))
        event->patience *= 2;
    while (!sim_reached(point) && sim_step(sim, deadline))
        continue;
    if (!sim_reached(point) && sim_anything_due(sim))
        sim->now = fmax(sim->now, deadline);
}

static CUresult query(CUevent handle)
{
    ENTER(CALL_PLAIN, COST_QUERY);
    struct event *event;
    CU_TRY(find_event(sim, "cuEventQuery", handle, &event));
    CU_TRY(sim_sticky_error(event->device));
    CU_TRY(sim_refuse_captured_event(sim, event));
    CU_TRY(sim_unsafe_call(sim));
    if (sim_reached(event->point)) {
        sim_host_sees(sim, event->point);
        sim_host_sees_clock(sim, &event->clock);
        return CUDA_SUCCESS;
    }
    if (!sim->polled)
        sim->finished_at_poll = sim->operations_finished;
    sim->polled = true;
    if (sim->threaded)
        reward_polling(sim, event);
    return CUDA_ERROR_NOT_READY;
}

static CUresult synchronize(CUevent handle)
{
    ENTER(CALL_PLAIN, COST_QUERY);
    struct event *event;
    CU_TRY(find_event(sim, "cuEventSynchronize", handle, &event));
    CU_TRY(sim_sticky_error(event->device));
    CU_TRY(sim_refuse_captured_event(sim, event));
    CU_TRY(sim_unsafe_call(sim));
    return event->point.stream ? sim_synchronize(sim, event->point, &event->clock) : CUDA_SUCCESS;
}

static CUresult find_timed(struct sim *sim, CUevent handle, struct event **event)
{
    CU_TRY(find_event(sim, "cuEventElapsedTime", handle, event));
    CU_TRY(sim_sticky_error((*event)->device));
    if ((*event)->capture)
        return CUDA_ERROR_CAPTURED_EVENT; /* which, for once, does the capture no harm */
    if (!(*event)->timed || !(*event)->point.stream)
        return REFUSE(sim, CUDA_ERROR_INVALID_HANDLE,
                      "bad event: cuEventElapsedTime with one that %s",
                      (*event)->timed ? "was never recorded" : "was made without timing");
    return CUDA_SUCCESS;
}

static CUresult get_elapsed_time(float *milliseconds, CUevent start_handle, CUevent end_handle)
{
    ENTER(CALL_PLAIN, COST_QUERY);
    struct event *start, *end;
    CU_TRY(find_timed(sim, start_handle, &start));
    CU_TRY(find_timed(sim, end_handle, &end));
    if (start->device != end->device)
        return REFUSE(sim, CUDA_ERROR_INVALID_HANDLE,
                      "wrong context: cuEventElapsedTime with events of devices %d and %d",
                      start->device->ordinal, end->device->ordinal);
    if (!sim_reached(start->point) || !sim_reached(end->point))
        return CUDA_ERROR_NOT_READY;
    *milliseconds = (float)(1e3 * (end->time - start->time));
    return CUDA_SUCCESS;
}

void sim_install_events(struct driver *driver)
{
    driver->EventCreate = create;
    driver->EventDestroy = destroy;
    driver->EventRecord = record;
    driver->StreamWaitEvent = wait_in_stream;
    driver->EventQuery = query;
    driver->EventSynchronize = synchronize;
    driver->EventElapsedTime = get_elapsed_time;
}
