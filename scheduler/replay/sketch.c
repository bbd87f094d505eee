#include "scheduler/replay/sketch.h"

#include "scheduler/body.h"
#include "scheduler/scheduler.h"

#include <stdio.h>

_Thread_local struct sketch *sketch_in_hand;

static struct driver *driver_of(const struct sketch *sketch)
{
    return sketch->scheduler->machine->driver;
}

static struct device *device_at(const struct sketch *sketch, int ordinal)
{
    return sketch->scheduler->gpus[ordinal].device;
}

#define DRAW(sketch, name, ...) \
    driver_check(driver_of(sketch), CU(driver_of(sketch), name)(__VA_ARGS__), "building a graph")

berth_status sketch_begin(struct sketch *sketch)
{
    CUgraph graph = NULL;
    TRY(DRAW(sketch, GraphCreate, &graph, 0));
    sketch->graph = graph;
    return BERTH_OK;
}

static berth_status order_streams(struct sketch *sketch, int device, CUstream first,
                                  int then_device, CUstream then)
{
    CUevent event = sketch->studio->sets[device].event;
    TRY(device_enter(device_at(sketch, device)));
    berth_status status = DRAW(sketch, EventRecord, event, first);
    device_leave(device_at(sketch, device));
    TRY(status);
    TRY(device_enter(device_at(sketch, then_device)));
    status = DRAW(sketch, StreamWaitEvent, then, event, 0);
    device_leave(device_at(sketch, then_device));
    return status;
}

static berth_status rejoin_all(struct sketch *sketch)
{
    EACH_BIT(device, sketch->scheduler->devices)
        EACH_BIT(lane, sketch->joined[device]) {
            CUstream stream = sketch->studio->sets[device].venues[lane].stream;
            if (stream != sketch->origin)
                TRY(order_streams(sketch, (int)device, stream, sketch->origin_device,
                                  sketch->origin));
        }
    return BERTH_OK;
}

static bool is_capturing(const struct sketch *sketch)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CU(driver_of(sketch), StreamIsCapturing)(sketch->origin, &capture);
    return capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

static berth_status end_capture(struct sketch *sketch)
{
    if (!sketch->origin || !sketch->studio)
        return BERTH_OK;
    rejoin_all(sketch);
    CUgraph ended;
    berth_status status = DRAW(sketch, StreamEndCapture, sketch->origin, &ended);
    if (status != BERTH_OK && is_capturing(sketch))
        status = DRAW(sketch, StreamEndCapture, sketch->origin, &ended);
    if (status != BERTH_OK)
        sketch->graph = NULL;
    sketch->origin = NULL;
    EACH_BIT(device, sketch->scheduler->devices)
        sketch->joined[device] = 0;
    return status;
}

berth_status sketch_finish(struct sketch *sketch, berth_status status, CUgraph *graph)
{
    char cause[MESSAGE_BYTES];
    (void)snprintf(cause, sizeof cause, "%s", berth_last_error());
    berth_status ended = end_capture(sketch);
    *graph = sketch->graph;
    return status == BERTH_OK ? ended : FAIL(status, "%s", cause);
}

/* Has the task's stream capture, from the leaders on. Its device is current. */
static berth_status aim(struct sketch *sketch, struct leaders leaders)
{
    const berth_task *task = sketch->task;
    if (sketch->studio && !(sketch->joined[task->device] & BIT(sketch->lane))) {
        TRY(studio_open_venue(sketch->studio, device_at(sketch, task->device), sketch->lane));
        CUstream stream = task->venue->stream;
        if (sketch->origin) {
            TRY(order_streams(sketch, sketch->origin_device, sketch->origin, task->device, stream));
        } else {
            TRY(DRAW(sketch, StreamBeginCaptureToGraph, stream, sketch->graph, NULL, NULL, 0,
                     CU_STREAM_CAPTURE_MODE_RELAXED));
            sketch->origin = stream;
            sketch->origin_device = (uint8_t)task->device;
        }
        sketch->joined[task->device] |= (uint8_t)BIT(sketch->lane);
    }
    return DRAW(sketch, StreamUpdateCaptureDependencies, task->venue->stream, leaders.nodes, NULL,
                leaders.count, CU_STREAM_SET_CAPTURE_DEPENDENCIES);
}

berth_status sketch_junction(struct sketch *sketch, struct leaders leaders, CUgraphNode *end)
{
    *end = leaders.count ? leaders.nodes[0] : NULL;
    if (leaders.count < 2)
        return BERTH_OK;
    return DRAW(sketch, GraphAddEmptyNode, end, sketch->graph, leaders.nodes, leaders.count);
}

static berth_status find_end(struct sketch *sketch, CUgraphNode *end)
{
    CUstreamCaptureStatus capture;
    const CUgraphNode *leaves;
    const CUgraphEdgeData *edges;
    size_t count = 0;
    TRY(DRAW(sketch, StreamGetCaptureInfo, sketch->task->venue->stream, &capture, NULL, NULL,
             &leaves, &edges, &count));
    if (capture == CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return sketch_junction(sketch, (struct leaders){(CUgraphNode *)leaves, count}, end);
    sketch->at_fault = true;
    return FAIL(BERTH_ERROR_UNSUPPORTED,
                "it made a call that CUDA does not allow in a capture, such as a synchronisation");
}

static berth_status capture(struct sketch *sketch, berth_task *task, struct leaders leaders,
                            CUgraphNode *end)
{
    TRY(aim(sketch, leaders));
    /* A twin runs later, and its state is the simulator's to keep apart. */
    sketch_in_hand = sketch->scheduler->runs_twins ? NULL : sketch;
    struct failure *failure = body_launch(device_at(sketch, task->device), task);
    sketch_in_hand = NULL;
    berth_status status = sketch->graph ? find_end(sketch, end) : BERTH_ERROR_DRIVER;
    if (!failure || sketch->at_fault) {
        failure_drop(failure);
        return status;
    }
    sketch->at_fault = true;
    return failure_report(&failure);
}

/* Only a stream can keep a kernel to a part of a GPU. */
bool sketch_adds_directly(const struct scheduler *scheduler, const berth_task *task)
{
    return task->kernel && !scheduler->runs_twins && scheduler->machine->device_split == 1;
}

static berth_status add_kernel(struct sketch *sketch, berth_task *task, struct leaders leaders,
                               CUgraphNode *end)
{
    struct kernel_call call;
    body_describe_kernel(task, &call);
    struct driver *driver = driver_of(sketch);
    CUresult result = CU(driver, GraphAddKernelNode)(end, sketch->graph, leaders.nodes,
                                                     leaders.count, &call.launch);
    /* Unlike a launch, this tells a CUkernel from a CUfunction. */
    if (result == CUDA_ERROR_INVALID_HANDLE) {
        call.launch.kern = (CUkernel)call.launch.func;
        call.launch.func = NULL;
        result = CU(driver, GraphAddKernelNode)(end, sketch->graph, leaders.nodes, leaders.count,
                                                &call.launch);
    }
    sketch->at_fault = result != CUDA_SUCCESS;
    return driver_check(driver, result, "adding its kernel to a graph");
}

berth_status sketch_task(struct sketch *sketch, berth_task *task, unsigned lane,
                         struct leaders leaders, CUgraphNode *end)
{
    struct device *device = device_at(sketch, task->device);
    sketch->task = task;
    sketch->lane = lane;
    sketch->used_state = false;
    TRY(device_enter(device));
    berth_status status = sketch_adds_directly(sketch->scheduler, task)
                              ? add_kernel(sketch, task, leaders, end)
                              : capture(sketch, task, leaders, end);
    device_leave(device);
    if (sketch->used_state)
        sketch->turns[task->device][lane].last = *end;
    return status;
}

berth_status sketch_copy(struct sketch *sketch, const struct box_copy *copy, int device,
                         struct leaders leaders, CUgraphNode *end)
{
    CUgraphNode previous;
    for (uint64_t index = 0; index < copy_plane_count(copy); index++) {
        struct plane plane = copy_plane(copy, index);
        CUDA_MEMCPY3D node = {
            .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
            .srcDevice = as_device_pointer(plane.from),
            .srcPitch = plane.rows.from_stride,
            .srcHeight = plane.rows.extent,
            .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
            .dstDevice = as_device_pointer(plane.to),
            .dstPitch = plane.rows.to_stride,
            .dstHeight = plane.rows.extent,
            .WidthInBytes = plane.width,
            .Height = plane.rows.extent,
            .Depth = 1,
        };
        TRY(DRAW(sketch, GraphAddMemcpyNode, end, sketch->graph, leaders.nodes, leaders.count,
                 &node, device_at(sketch, device)->context));
        previous = *end;
        leaders = (struct leaders){&previous, 1};
    }
    return BERTH_OK;
}

berth_status sketch_await_state(struct sketch *sketch)
{
    CUgraphNode last = sketch->turns[sketch->task->device][sketch->lane].last;
    bool follows_already = sketch->used_state;
    sketch->used_state = true;
    if (!last || follows_already)
        return BERTH_OK;
    return DRAW(sketch, StreamUpdateCaptureDependencies, sketch->task->venue->stream, &last, NULL,
                1, CU_STREAM_ADD_CAPTURE_DEPENDENCIES);
}

berth_status sketch_create_state(struct sketch *sketch, const berth_state_kind *kind,
                                 berth_task *task, void **state)
{
    CUgraphNode so_far = NULL;
    TRY(find_end(sketch, &so_far));
    TRY(end_capture(sketch));
    sketch_in_hand = NULL;
    berth_status status = kind->create(task, kind->user, state);
    sketch_in_hand = sketch;
    stream_drain(driver_of(sketch), task->venue->stream);
    berth_status resumed = aim(sketch, (struct leaders){&so_far, so_far != NULL});
    if (status == BERTH_OK && resumed != BERTH_OK && kind->destroy)
        kind->destroy(*state);
    return status == BERTH_OK ? resumed : status;
}
