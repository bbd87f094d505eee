/* Which context each call needs. */
#include "tests/places/conformance/kernels.h"

static CUcontext current(void)
{
    CUcontext context = NULL;
    MUST(CtxGetCurrent, &context);
    return context;
}

TRIAL(contexts_form_a_stack)
{
    CUcontext made = NULL, popped = NULL, again = NULL;
    CUdevice device = -1;
    MUST(CtxCreate, &made, 0, 0);
    SAME(current() == made, true);
    MUST(DevicePrimaryCtxRetain, &again, 0);
    SAME(again == context_of(0) && current() == made, true);
    MUST(DevicePrimaryCtxRelease, 0);
    MUST(CtxPushCurrent, again);
    MUST(CtxGetDevice, &device);
    SAME(device, 0);
    MUST(CtxPopCurrent, &popped);
    SAME(popped == again && current() == made, true);
    MUST(CtxDestroy, made);
    SAME(current() == context_of(0), true);
    INVALID(CtxPushCurrent, NULL);
    INVALID(CtxDestroy, NULL);
    INVALID(CtxCreate, &made, 1U << 30, 0);
}

TRIAL(making_things_needs_a_context)
{
    CUdeviceptr memory;
    CUDA_ARRAY3D_DESCRIPTOR shape = {.Width = 4, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    MUST(CtxPopCurrent, NULL);
    SAME(current(), NULL);
    FAILS(INVALID_CONTEXT, CtxPopCurrent, NULL);
    FAILS(INVALID_CONTEXT, CtxGetDevice, &(CUdevice){0});
    FAILS(INVALID_CONTEXT, CtxGetStreamPriorityRange, &(int){0}, &(int){0});
    FAILS(INVALID_CONTEXT, CtxEnablePeerAccess, context_of(0), 0);
    FAILS(INVALID_CONTEXT, StreamCreate, &(CUstream){0}, 0);
    FAILS(INVALID_CONTEXT, EventCreate, &(CUevent){0}, 0);
    FAILS(INVALID_CONTEXT, MemAlloc, &memory, 64);
    FAILS(INVALID_CONTEXT, MemAllocManaged, &memory, 64, CU_MEM_ATTACH_GLOBAL);
    FAILS(INVALID_CONTEXT, MemHostAlloc, &(void *){0}, 64, 0);
    FAILS(INVALID_CONTEXT, MemHostRegister, pageable, PAGE, 0);
    FAILS(INVALID_CONTEXT, MemHostGetDevicePointer, &memory, pinned, 0);
    FAILS(INVALID_CONTEXT, MemGetInfo, &(size_t){0}, &(size_t){0});
    FAILS(INVALID_CONTEXT, Array3DCreate, &(CUarray){0}, &shape);
    MUST(CtxPushCurrent, context_of(0));
}

TRIAL(default_streams_need_a_context)
{
    CUevent event = recorded(a);
    CUmemoryPool pool = new_pool(0);
    MUST(CtxPopCurrent, NULL);
    for (uintptr_t handle = 0; handle < 3; handle++) {
        CUstream stream = (CUstream)handle;
        FAILS(INVALID_CONTEXT, StreamGetCtx, stream, &(CUcontext){0});
        FAILS(INVALID_CONTEXT, StreamIsCapturing, stream, &(CUstreamCaptureStatus){0});
        FAILS(INVALID_CONTEXT, StreamSynchronize, stream);
        FAILS(INVALID_CONTEXT, StreamWaitEvent, stream, event, 0);
        FAILS(INVALID_CONTEXT, EventRecord, event, stream);
        FAILS(INVALID_CONTEXT, MemcpyAsync, address(x), address(y), 64, stream);
        FAILS(INVALID_CONTEXT, MemAllocFromPoolAsync, &(CUdeviceptr){0}, 64, pool, stream);
    }
    MUST(CtxPushCurrent, context_of(0));
}

/* None of these is of the current context, if there is one. */
static void use_streams_and_events(CUevent event)
{
    CUcontext context = NULL;
    MUST(StreamGetCtx, a, &context);
    SAME(context == context_of(0), true);
    MUST(EventRecord, event, a);
    MUST(StreamWaitEvent, b, event, 0);
    MUST(StreamSynchronize, b);
    MUST(EventSynchronize, event);
    MUST(EventQuery, event);
    MUST(EventElapsedTime, &(float){0}, event, event);
    MUST(EventDestroy, event);
    MUST(StreamDestroy, b);
}

static void use_a_pool(void)
{
    CUmemoryPool pool = NULL;
    CUdeviceptr memory = 0;
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = DEVICE_0};
    MUST(MemPoolCreate, &pool, &properties);
    MUST(MemAllocFromPoolAsync, &memory, 64, pool, a);
    MUST(MemFreeAsync, memory, a);
    MUST(StreamSynchronize, a);
    MUST(MemPoolTrimTo, pool, 0);
    MUST(MemPoolDestroy, pool);
}

/* All are of the primary context. */
struct belongings {
    CUevent event;
    char *managed;
    CUarray array;
};

static struct belongings make_belongings(void)
{
    struct belongings made = {.managed = managed_memory(PAGE)};
    CUDA_ARRAY3D_DESCRIPTOR shape = {.Width = 4, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    MUST(EventCreate, &made.event, CU_EVENT_DEFAULT);
    MUST(Array3DCreate, &made.array, &shape);
    MUST(MemHostRegister, pageable, PAGE, CU_MEMHOSTREGISTER_PORTABLE);
    LAUNCH(ADD, x, 1, a);
    return made;
}

static void enqueue_work(const struct belongings *own)
{
    TOLERATED(try_launch(ADD, x, 1, a));
    TOLERATES(MemcpyAsync, address(x), address(pinned), 64, a);
    TOLERATES(MemsetD8Async, address(x), 0, 64, a);
    TOLERATES(MemcpyPeerAsync, address(x), context_of(0), address(y), context_of(0), 64, a);
    TOLERATES(MemPrefetchAsync, address(own->managed), PAGE, DEVICE_0, 0, a);
}

static void free_memory(const struct belongings *own)
{
    MUST(Array3DGetDescriptor, &(CUDA_ARRAY3D_DESCRIPTOR){0}, own->array);
    MUST(ArrayDestroy, own->array);
    MUST(MemFree, address(x));
    MUST(MemFree, address(own->managed));
    MUST(MemFreeHost, pinned);
}

TRIAL(handles_serve_with_no_context)
{
    struct belongings own = make_belongings();
    MUST(CtxPopCurrent, NULL);
    enqueue_work(&own);
    FAILS(INVALID_CONTEXT, MemAdvise, address(own.managed), PAGE, CU_MEM_ADVISE_SET_READ_MOSTLY,
          DEVICE_0);
    use_streams_and_events(own.event);
    use_a_pool();
    free_memory(&own);
    TOLERATES(MemHostUnregister, pageable);
    MUST(CtxPushCurrent, context_of(0));
}

TRIAL(handles_serve_under_another_context)
{
    struct belongings own = make_belongings();
    MUST(CtxPushCurrent, second_context());
    enqueue_work(&own);
    use_streams_and_events(own.event);
    use_a_pool();
    free_memory(&own);
    MUST(MemHostUnregister, pageable);
    MUST(CtxPopCurrent, NULL);
}

TRIAL(events_and_copies_between_contexts)
{
    CUevent ours = NULL, theirs = NULL;
    CUcontext other = second_context();
    fill(x, 5, 64, a);
    MUST(EventCreate, &ours, CU_EVENT_DEFAULT);
    MUST(EventRecord, ours, a);
    MUST(CtxPushCurrent, other);
    CUstream stream = new_stream();
    char *z = device_memory(BYTES);
    MUST(EventCreate, &theirs, CU_EVENT_DEFAULT);
    FAILS(INVALID_HANDLE, EventRecord, ours, stream);
    FAILS(INVALID_HANDLE, EventRecord, ours, CU_STREAM_LEGACY);
    MUST(StreamWaitEvent, stream, ours, 0);
    MUST(MemcpyPeerAsync, address(z), other, address(x), context_of(0), 64, stream);
    copy(z + 64, x, 64, stream);
    copy(pinned, z, 128, stream);
    MUST(EventRecord, theirs, stream);
    MUST(EventSynchronize, theirs);
    SAME(pinned[0] + pinned[64], 10);
    FAILS(INVALID_HANDLE, EventElapsedTime, &(float){0}, ours, theirs);
    MUST(CtxPopCurrent, NULL);
}

TRIAL(graphs_with_no_context)
{
    begin_capture(a);
    fill(x, 1, 64, a);
    LAUNCH(ADD, x, 1, a);
    CUgraph graph = end_capture(a), empty = NULL;
    CUgraphExec executable = instantiated(graph);
    CUDA_MEMCPY3D box = box_of(x, y, 64, 1, 1);
    CUgraphNode added;
    MUST(CtxPopCurrent, NULL);
    MUST(GraphCreate, &empty, 0);
    MUST(GraphAddEmptyNode, &added, empty, NULL, 0);
    MUST(GraphAddMemcpyNode, &added, empty, NULL, 0, &box, context_of(0));
    MUST(GraphAddChildGraphNode, &added, empty, &added, 1, graph);
    FAILS(INVALID_CONTEXT, GraphInstantiateWithFlags, &(CUgraphExec){0}, graph, 0);
    MUST(GraphUpload, executable, a);
    MUST(GraphLaunch, executable, a);
    MUST(StreamSynchronize, a);
    MUST(StreamBeginCapture, b, RELAXED);
    MUST(StreamEndCapture, b, &(CUgraph){0});
    MUST(GraphExecDestroy, executable);
    MUST(GraphDestroy, graph);
    MUST(CtxPushCurrent, context_of(0));
}
