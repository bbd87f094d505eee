#include "places/passage.h"

#include "places/algebra/mapped.h"
#include "places/inspect.h"

/* Pool memory has no context: any of its device will do, so it takes the stream's if it can. */
static berth_status find_holder(const struct passage *passage, const berth_pointer_info *end,
                                CUcontext *holder)
{
    berth_machine *machine = passage->machine;
    if (!end || end->kind != BERTH_POINTER_DEVICE)
        return BERTH_OK;
    *holder = end->cuda_context;
    if (*holder)
        return BERTH_OK;
    TRY(machine_check_device(machine, end->place.device));
    struct device *device = &machine->devices[end->place.device];
    struct device *streams_device = NULL;
    if (passage->context)
        TRY(inspect_context(machine, passage->context, &streams_device));
    if (streams_device != device)
        TRY(device_start(device));
    *holder = streams_device == device ? passage->context : device->context;
    return BERTH_OK;
}

static CUcontext owner_if_managed(const berth_pointer_info *end)
{
    return end && end->kind == BERTH_POINTER_MANAGED ? end->cuda_context : NULL;
}

/* For work that was given no stream, or a default stream with no context current. */
static berth_status choose_context(struct passage *passage, const berth_pointer_info *to,
                                   const berth_pointer_info *from)
{
    CUcontext candidates[] = {passage->to_context, passage->from_context, owner_if_managed(to),
                              owner_if_managed(from)};
    for (size_t i = 0; i < sizeof candidates / sizeof(CUcontext) && !passage->context; i++)
        passage->context = candidates[i];
    return passage->context ? BERTH_OK
                            : inspect_context_in_use(passage->machine, &passage->context);
}

/* The host blocks of a composite array are at first closed to devices that are no members. */
static berth_status gain_access(const struct passage *passage, const berth_pointer_info *end)
{
    if (!end || end->kind != BERTH_POINTER_PINNED || !pointer_may_be_mapped(end))
        return BERTH_OK;
    CUcontext holder = passage->to_context ? passage->to_context : passage->from_context;
    struct device *device;
    TRY(inspect_context(passage->machine, holder ? holder : passage->context, &device));
    return mapped_admit(end->host_address, device);
}

static CUresult wait_in(struct driver *driver, CUcontext context, CUstream stream)
{
    CUresult result = CU(driver, CtxPushCurrent)(context);
    if (result != CUDA_SUCCESS)
        return result;
    result = CU(driver, StreamSynchronize)(stream);
    context_leave(driver);
    return result;
}

/* Makes a stream of `context` wait for `leader`, a stream of the current context. */
static CUresult follow(struct driver *driver, CUcontext context, CUstream stream, CUstream leader)
{
    CUevent event;
    CUresult result = CU(driver, EventCreate)(&event, CU_EVENT_DISABLE_TIMING);
    if (result != CUDA_SUCCESS)
        return result;
    result = CU(driver, EventRecord)(event, leader);
    if (result == CUDA_SUCCESS)
        result = CU(driver, CtxPushCurrent)(context);
    if (result == CUDA_SUCCESS) {
        result = CU(driver, StreamWaitEvent)(stream, event, 0);
        context_leave(driver);
    }
    CU(driver, EventDestroy)(event);
    return result;
}

/* The caller's context is current. On success `holder` is, on top of it. */
static CUresult begin_detour(struct passage *passage, CUcontext holder)
{
    struct driver *driver = passage->machine->driver;
    CUstream side;
    CUresult result = CU(driver, CtxPushCurrent)(holder);
    if (result != CUDA_SUCCESS)
        return result;
    result = CU(driver, StreamCreate)(&side, CU_STREAM_NON_BLOCKING);
    context_leave(driver);
    if (result != CUDA_SUCCESS)
        return result;

    result = follow(driver, holder, side, passage->stream);
    if (result == CUDA_SUCCESS)
        result = CU(driver, CtxPushCurrent)(holder);
    if (result != CUDA_SUCCESS) {
        CU(driver, StreamDestroy)(side);
        return result;
    }
    passage->detoured = true;
    passage->callers_context = passage->context;
    passage->callers_stream = passage->stream;
    passage->context = holder;
    passage->stream = side;
    return CUDA_SUCCESS;
}

/* If the caller's stream cannot be made to wait, the order is kept by waiting here. */
static CUresult end_detour(const struct passage *passage)
{
    struct driver *driver = passage->machine->driver;
    CUresult result =
        follow(driver, passage->callers_context, passage->callers_stream, passage->stream);
    if (result != CUDA_SUCCESS)
        result = stream_drain(driver, passage->stream);
    CU(driver, StreamDestroy)(passage->stream);
    context_leave(driver);
    return result;
}

static CUresult look_for_capture(struct passage *passage)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult result = CU(passage->machine->driver, StreamIsCapturing)(passage->stream, &capture);
    passage->captured = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    return result;
}

/* The caller's context is current. A capture cannot be waited for, and its own allocations may look
 * pageable until the graph runs, so under capture the work is left to the driver. */
static CUresult hand_to_cpu(struct passage *passage)
{
    struct driver *driver = passage->machine->driver;
    CUresult result = look_for_capture(passage);
    if (result != CUDA_SUCCESS || passage->captured)
        return result;
    result = CU(driver, StreamSynchronize)(passage->stream);
    if (result == CUDA_SUCCESS) {
        context_leave(driver);
        passage->context = NULL;
    }
    return result;
}

static CUresult take_position(struct passage *passage, bool needs_cpu)
{
    CUcontext holder = passage->to_context ? passage->to_context : passage->from_context;
    if (needs_cpu)
        return hand_to_cpu(passage);
    if (passage->blocking && passage_crosses_contexts(passage))
        return wait_in(passage->machine->driver, passage->from_context, NULL);
    CUresult result = passage_crosses_contexts(passage) ? look_for_capture(passage) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS && holder && passage->context != holder &&
        passage->context != passage->from_context)
        return begin_detour(passage, holder);
    return result;
}

static berth_status find_way(struct passage *passage, const berth_pointer_info *to,
                             const berth_pointer_info *from)
{
    struct driver *driver = passage->machine->driver;
    bool on_host = pointer_is_on_host(to) && (!from || pointer_is_on_host(from));
    bool pageable =
        to->kind == BERTH_POINTER_PAGEABLE || (from && from->kind == BERTH_POINTER_PAGEABLE);
    if (!driver || (on_host && passage->blocking))
        return BERTH_OK;
    if (!passage->blocking)
        TRY(inspect_stream_context(passage->machine, passage->stream, &passage->context));
    TRY(find_holder(passage, to, &passage->to_context));
    TRY(find_holder(passage, from, &passage->from_context));
    TRY(choose_context(passage, to, from));
    TRY(gain_access(passage, to));
    TRY(gain_access(passage, from));

    TRY(context_enter(driver, passage->context));
    CUresult result = take_position(passage, on_host && pageable);
    if (result != CUDA_SUCCESS)
        context_leave(driver);
    return driver_check(driver, result, "following the stream");
}

static void serve_caller(const berth_machine *machine, bool begins)
{
    if (machine_checks_accesses(machine))
        HOOK(machine->driver, serve_caller)(begins);
}

berth_status passage_open(struct passage *passage, const berth_pointer_info *to,
                          const berth_pointer_info *from)
{
    TRY(find_way(passage, to, from));
    serve_caller(passage->machine, true);
    return BERTH_OK;
}

berth_status passage_close(struct passage *passage, CUresult result, const char *action)
{
    struct driver *driver = passage->machine->driver;
    CUresult ending = CUDA_SUCCESS;
    serve_caller(passage->machine, false);
    if (passage->detoured)
        ending = end_detour(passage);
    else if (passage->context && passage->blocking)
        ending = stream_drain(driver, passage->stream);
    if (passage->context)
        context_leave(driver);
    return driver_check(driver, result != CUDA_SUCCESS ? result : ending, action);
}
