#include "places/sim/streams.h"

#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/checker.h"
#include "places/sim/contexts.h"
#include "places/sim/timeline.h"

#include <stdlib.h>

static struct stream *add_stream(struct sim *sim)
{
    size_t bytes = (sim->stream_count + 1) * sizeof(struct stream *);
    struct stream **streams = realloc(sim->streams, bytes);
    if (!streams)
        return NULL;
    sim->streams = streams;
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return NULL;
    stream->index = sim->stream_count++;
    return streams[stream->index] = stream;
}

/* Taking over a stream whose work the host has not seen finish would invent an order. */
static struct stream *spent_stream(const struct sim *sim, const struct sim_device *device)
{
    for (uint32_t i = 0; i < sim->stream_count; i++) {
        struct stream *stream = sim->streams[i];
        if (stream->destroyed && stream->device == device && !sim_head(stream) &&
            stream->known >= stream->last_work)
            return stream;
    }
    return NULL;
}

static struct stream *open_stream(struct sim *sim, struct sim_device *device, bool blocking)
{
    struct stream *stream = spent_stream(sim, device);
    if (!stream && !(stream = add_stream(sim)))
        return NULL;
    sim_clock_reset(&stream->clock);
    stream->device = device;
    stream->green = NULL;
    stream->priority = 0;
    stream->blocking = blocking;
    stream->destroyed = false;
    return stream;
}

void sim_streams_close(struct sim *sim)
{
    for (uint32_t i = 0; i < sim->stream_count; i++) {
        struct stream *stream = sim->streams[i];
        while (sim_head(stream))
            sim_drop_head(stream);
        free(stream->clock.counts);
        free(stream->frontier.nodes);
        free(stream->edges);
        free(stream);
    }
    free(sim->streams);
    free(sim->stream_handles.slots);
}

static bool is_default(CUstream handle)
{
    return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

static CUresult find_created(struct sim *sim, const char *call, CUstream handle,
                             struct stream **stream)
{
    *stream = sim_handles_find(&sim->stream_handles, handle);
    if (!*stream)
        return REFUSE(sim, CUDA_ERROR_INVALID_HANDLE,
                      "stale handle: %s with a stream that is destroyed or not this machine's",
                      call);
    return CUDA_SUCCESS;
}

CUresult sim_find_stream(struct sim *sim, const char *call, CUstream handle, struct stream **stream)
{
    if (!is_default(handle))
        return find_created(sim, call, handle, stream);
    struct sim_device *device;
    CU_TRY(sim_need_context(sim, call, &device));
    if (!device->legacy)
        device->legacy = open_stream(sim, device, false);
    *stream = device->legacy;
    return *stream ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult sim_order_after(struct sim *sim, struct stream *stream, struct point point,
                         const struct clock *clock)
{
    if (!point.stream)
        return CUDA_SUCCESS;
    if (!sim_clock_widen(&stream->clock, sim->stream_count))
        return CUDA_ERROR_OUT_OF_MEMORY;
    bool implied = point.stream == stream ||
                   point.count <= sim_clock_read(&stream->clock, point.stream->index);
    if (!implied && !sim_reached(point)) {
        struct operation *wait =
            sim_operation_create((struct operation){.kind = OPERATION_WAIT, .awaited = point});
        if (!wait)
            return CUDA_ERROR_OUT_OF_MEMORY;
        sim_enqueue(sim, stream, wait);
    }
    sim_clock_join(&stream->clock, clock);
    sim_clock_raise(&stream->clock, point.stream->index, point.count);
    return CUDA_SUCCESS;
}

static CUresult follow(struct sim *sim, struct stream *stream, struct stream *leader)
{
    return sim_order_after(sim, stream, sim_stream_end(leader), &leader->clock);
}

CUresult sim_pass_barrier(struct sim *sim, struct stream *stream)
{
    struct stream *legacy = stream->device->legacy;
    if (stream->capture)
        return stream->capture->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
    if (stream != legacy)
        return stream->blocking && legacy ? follow(sim, stream, legacy) : CUDA_SUCCESS;
    struct sim_capture *capture = sim_blocking_capture(sim, stream->device);
    if (capture)
        return sim_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    for (uint32_t i = 0; i < sim->stream_count; i++)
        if (sim->streams[i]->blocking && sim->streams[i]->device == stream->device)
            CU_TRY(follow(sim, stream, sim->streams[i]));
    return CUDA_SUCCESS;
}

CUresult sim_use_stream(struct sim *sim, const char *call, CUstream handle, struct stream **stream)
{
    CU_TRY(sim_find_stream(sim, call, handle, stream));
    CU_TRY(sim_sticky_error((*stream)->device));
    return sim_pass_barrier(sim, *stream);
}

CUresult sim_use_current_stream(struct sim *sim, const char *call, CUstream handle,
                                struct stream **stream)
{
    struct sim_device *current;
    CU_TRY(sim_use_stream(sim, call, handle, stream));
    CU_TRY(sim_need_context(sim, call, &current));
    if (current != (*stream)->device)
        return REFUSE(sim, CUDA_ERROR_INVALID_HANDLE,
                      "wrong context: %s on a stream of device %d, with device %d current", call,
                      (*stream)->device->ordinal, current->ordinal);
    return CUDA_SUCCESS;
}

CUresult sim_synchronize(struct sim *sim, struct point point, const struct clock *clock)
{
    /* Other threads may change the clock during the wait. */
    struct clock before = {0};
    if (!sim_clock_widen(&before, clock->width))
        return CUDA_ERROR_OUT_OF_MEMORY;
    sim_clock_join(&before, clock);
    sim_wait_for(sim, point);
    CUresult result = sim_sticky_error(point.stream->device);
    if (result == CUDA_SUCCESS) {
        sim_host_sees(sim, point);
        sim_host_sees_clock(sim, &before);
    }
    free(before.counts);
    return result;
}

CUresult sim_create_stream(struct sim *sim, struct sim_device *device, struct sim_green *green,
                           bool blocking, int priority, CUstream *handle)
{
    struct stream *stream = open_stream(sim, device, blocking);
    if (!stream)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUstream added = sim_handles_add(&sim->stream_handles, stream);
    if (!added) {
        stream->destroyed = true;
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    stream->green = green;
    if (priority < 0)
        stream->priority = priority < SIM_HIGHEST_PRIORITY ? SIM_HIGHEST_PRIORITY : priority;
    *handle = added;
    return CUDA_SUCCESS;
}

static CUresult create_with_priority(CUstream *handle, unsigned flags, int priority)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    struct sim_device *device;
    CU_TRY(sim_need_healthy_context(sim, "cuStreamCreate", &device));
    if (flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    return sim_create_stream(sim, device, sim_current_green(sim), flags != CU_STREAM_NON_BLOCKING,
                             priority, handle);
}

static CUresult create(CUstream *handle, unsigned flags)
{
    return create_with_priority(handle, flags, 0);
}

static CUresult get_priority_range(int *lowest, int *highest)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_device *device;
    CU_TRY(sim_need_healthy_context(sim, "cuCtxGetStreamPriorityRange", &device));
    if (lowest)
        *lowest = 0;
    if (highest)
        *highest = SIM_HIGHEST_PRIORITY;
    return CUDA_SUCCESS;
}

static CUresult destroy(CUstream handle)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct stream *stream;
    CU_TRY(find_created(sim, "cuStreamDestroy", handle, &stream));
    sim_leave_capture(sim, stream);
    sim_handles_remove(&sim->stream_handles, handle);
    stream->destroyed = true;
    return sim_sticky_error(stream->device);
}

/* Asking about a default stream with no context is a fair question, and so no finding. */
static CUresult inspect(struct sim *sim, const char *call, CUstream handle,
                        struct sim_device **device)
{
    if (is_default(handle)) {
        *device = sim_current(sim);
        return *device ? sim_sticky_error(*device) : CUDA_ERROR_INVALID_CONTEXT;
    }
    struct stream *stream;
    CU_TRY(find_created(sim, call, handle, &stream));
    *device = stream->device;
    return sim_sticky_error(*device);
}

/* For a handle that has been inspected. */
static struct sim_green *green_of(const struct sim *sim, CUstream handle)
{
    const struct stream *stream = sim_handles_find(&sim->stream_handles, handle);
    return stream ? stream->green : sim_current_green(sim);
}

static CUresult get_context(CUstream handle, CUcontext *context)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_device *device;
    CU_TRY(inspect(sim, "cuStreamGetCtx", handle, &device));
    struct sim_green *green = green_of(sim, handle);
    *context = green ? (CUcontext)green : (CUcontext)device;
    return CUDA_SUCCESS;
}

static CUresult get_green_context(CUstream handle, CUgreenCtx *green)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_device *device;
    CU_TRY(inspect(sim, "cuStreamGetGreenCtx", handle, &device));
    *green = (CUgreenCtx)green_of(sim, handle);
    return CUDA_SUCCESS;
}

static CUresult synchronize(CUstream handle)
{
    ENTER(CALL_PLAIN, COST_QUERY);
    struct stream *stream;
    CU_TRY(sim_use_stream(sim, "cuStreamSynchronize", handle, &stream));
    CU_TRY(sim_refuse_capture(stream));
    CU_TRY(sim_unsafe_call(sim));
    return sim_synchronize(sim, sim_stream_end(stream), &stream->clock);
}

void sim_install_streams(struct driver *driver)
{
    driver->CtxGetStreamPriorityRange = get_priority_range;
    driver->StreamCreate = create;
    driver->StreamCreateWithPriority = create_with_priority;
    driver->StreamDestroy = destroy;
    driver->StreamGetCtx = get_context;
    driver->StreamGetGreenCtx = get_green_context;
    driver->StreamSynchronize = synchronize;
}
