#include "runtime/replay/binding.h"

#include "places/kernel.h"
#include "places/sites/site.h"
#include "runtime/replay/guest_graph.h"

#include <stdlib.h>

/* Until the fence, a stream of the machine's is forked from the capture and not joined. So a
 * program that ends its capture too soon gets an error from CUDA, and no graph with work missing.
 */
struct binding {
    struct device *device;
    CUstream stream, sentinel;
    cuuint64_t capture;
};

struct capture_state {
    CUstreamCaptureStatus status;
    cuuint64_t id;
};

#define CALL(binding, name, ...)                                                      \
    device_check((binding)->device, CU((binding)->device->driver, name)(__VA_ARGS__), \
                 "joining a stream capture")

static berth_status inspect(const struct binding *binding, CUstream stream,
                            struct capture_state *state)
{
    *state = (struct capture_state){0};
    return CALL(binding, StreamGetCaptureInfo, stream, &state->status, &state->id, NULL, NULL, NULL,
                NULL);
}

static berth_status order(const struct binding *binding, CUstream first, CUstream then)
{
    CUevent event;
    TRY(CALL(binding, EventCreate, &event, CU_EVENT_DISABLE_TIMING));
    berth_status status = CALL(binding, EventRecord, event, first);
    if (status == BERTH_OK)
        status = CALL(binding, StreamWaitEvent, then, event, 0);
    CU(binding->device->driver, EventDestroy)(event);
    return status;
}

/* A sentinel stays in its capture until that ends. They count down from the last kept stream. */
static berth_status fork_free_sentinel(struct binding *binding)
{
    for (uint32_t nth = UINT32_MAX;; nth--) {
        struct capture_state state;
        TRY(site_kept_stream(binding->device, NULL, nth, &binding->sentinel));
        TRY(inspect(binding, binding->sentinel, &state));
        if (state.status == CU_STREAM_CAPTURE_STATUS_NONE)
            return order(binding, binding->stream, binding->sentinel);
    }
}

static berth_status post_sentinel(struct binding *binding)
{
    static struct lock choosing;
    struct capture_state state;
    TRY(inspect(binding, binding->stream, &state));
    if (state.status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return FAIL(BERTH_ERROR_INVALID, "the stream's capture has been invalidated");
    binding->capture = state.id;
    lock_take(&choosing);
    berth_status status = fork_free_sentinel(binding);
    lock_drop(&choosing);
    TRY(status);
    /* CUDA lets a fork go unjoined if nothing was captured in it, whatever nodes it was given. */
    return kernel_launch_idler(binding->device->machine, binding->sentinel);
}

static berth_status with_device(berth_status (*act)(berth_recording *), berth_recording *recording)
{
    struct device *device = recording->binding->device;
    CUstreamCaptureMode mode = captures_disregard(device->driver);
    berth_status status = device_enter_insisting(device);
    if (status == BERTH_OK) {
        status = act(recording);
        device_leave(device);
    }
    captures_regard(device->driver, mode);
    return status;
}

static berth_status enter_capture(berth_recording *recording)
{
    return post_sentinel(recording->binding);
}

static void discard(berth_recording *recording)
{
    struct binding *binding = recording->binding;
    berth_recording_destroy(recording);
    free(binding);
}

berth_status binding_open(berth_context *context, struct gpu *gpu, berth_stream stream)
{
    if (!context->scheduler.has_graphs)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "the stream is being captured, which takes a CUDA driver of 12.4 or later");
    berth_recording *recording;
    TRY(berth_recording_begin(context, &recording));
    berth_status status = BERTH_OK;
    if ((recording->binding = heap_allocate(sizeof *recording->binding))) {
        *recording->binding = (struct binding){gpu->device, .stream = stream};
        status = with_device(enter_capture, recording);
    } else {
        status = NO_HEAP("a stream capture");
    }
    if (status != BERTH_OK)
        discard(recording);
    return status;
}

bool binding_is_to(const berth_recording *recording, berth_stream stream)
{
    return recording->binding && recording->binding->stream == stream;
}

static berth_status leave_capture(berth_recording *recording)
{
    const struct binding *binding = recording->binding;
    struct capture_state state;
    TRY(inspect(binding, binding->stream, &state));
    if (state.status != CU_STREAM_CAPTURE_STATUS_ACTIVE || state.id != binding->capture)
        return FAIL(BERTH_ERROR_INVALID, "it was ended or invalidated before the fence");
    berth_status status = recording_close(recording);
    if (status == BERTH_OK)
        status = guest_graph_draw(recording, binding->device, binding->stream);
    if (status == BERTH_OK)
        return order(binding, binding->sentinel, binding->stream);
    /* CUDA forbids this, and so invalidates the capture. */
    CU(binding->device->driver, StreamSynchronize)(binding->stream);
    return status;
}

berth_status binding_close(berth_recording *recording)
{
    berth_status status = with_device(leave_capture, recording);
    if (status != BERTH_OK)
        set_message("the work could not be added to the stream capture: %s", berth_last_error());
    discard(recording);
    return status;
}

static berth_recording *find_binding(berth_context *context)
{
    lock_take(&context->submission);
    struct link *link = context->recordings.first;
    while (link && !CONTAINER(link, berth_recording, link)->binding)
        link = link->next;
    lock_drop(&context->submission);
    return CONTAINER(link, berth_recording, link);
}

struct failure *bindings_close_all(berth_context *context)
{
    struct failure *first = NULL;
    for (berth_recording *recording; (recording = find_binding(context));) {
        berth_status status = binding_close(recording);
        if (status != BERTH_OK && !first)
            first = failure_new(status, 0);
    }
    return first;
}
