/* What a capture forbids to other streams and threads. */
#include "tests/places/conformance/kernels.h"

#define GLOBAL CU_STREAM_CAPTURE_MODE_GLOBAL

struct attempt {
    CUstreamCaptureMode mode;
    bool allocates;
};

static CUresult make_attempt(void *argument)
{
    struct attempt *attempt = argument;
    MUST(ThreadExchangeStreamCaptureMode, &attempt->mode);
    SAME(attempt->mode, GLOBAL);
    CUresult result =
        attempt->allocates ? CALL(MemAlloc, &(CUdeviceptr){0}, 64) : CALL(StreamSynchronize, b);
    MUST(ThreadExchangeStreamCaptureMode, &attempt->mode);
    return result;
}

TRIAL(the_two_modes_decide_whether_an_unsafe_call_is_forbidden)
{
    /* By thread (the capturing one first), then the capture's mode, then the caller's. */
    static const bool forbidden[2][3][3] = {{{1, 1, 0}, {1, 1, 0}, {0}}, {{1, 0, 0}, {0}, {0}}};
    for (unsigned i = 0; i < 36; i++) {
        unsigned elsewhere = i / 9 % 2, begun = i / 3 % 3, mode = i % 3;
        struct attempt attempt = {mode, .allocates = i < 18};
        bool breaks = forbidden[elsewhere][begun][mode];
        MUST(StreamBeginCapture, a, begun);
        ANSWERS(breaks ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS,
                elsewhere ? on_another_thread(make_attempt, &attempt) : make_attempt(&attempt));
        GIVES(breaks ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS, StreamEndCapture, a,
              &(CUgraph){0});
    }
}

static CUresult end_the_capture(void *stream)
{
    return CALL(StreamEndCapture, stream, &(CUgraph){0});
}

TRIAL(only_a_relaxed_capture_may_end_on_another_thread)
{
    begin_capture(a);
    ANSWERS(CUDA_SUCCESS, on_another_thread(end_the_capture, a));
    MUST(StreamBeginCapture, a, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    ANSWERS(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, on_another_thread(end_the_capture, a));
    SAME(capture_status(a), CU_STREAM_CAPTURE_STATUS_NONE);
}

/* Each makes one call beside a capture in the global mode. */
#define BESIDE(answer, ending, ...)          \
    do {                                     \
        MUST(StreamBeginCapture, a, GLOBAL); \
        GIVES(answer, __VA_ARGS__);          \
        ANSWERS(ending, end_the_capture(a)); \
    } while (0)
#define SAFE(...) BESIDE(CUDA_SUCCESS, CUDA_SUCCESS, __VA_ARGS__)
#define UNSAFE(...)                                                                      \
    BESIDE(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, \
           __VA_ARGS__)

TRIAL(unsafe_calls_on_memory)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {.Width = 4, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};
    CUdeviceptr memory, managed = address(managed_memory(PAGE));
    CUarray array = NULL;
    MUST(Array3DCreate, &array, &shape);
    MUST(MemHostRegister, pageable, PAGE, 0);
    SAFE(MemHostGetDevicePointer, &memory, pinned, 0);
    SAFE(MemGetInfo, &(size_t){0}, &(size_t){0});
    UNSAFE(MemAdvise, managed, PAGE, CU_MEM_ADVISE_SET_READ_MOSTLY, DEVICE_0);
    UNSAFE(MemFree, 0);
    UNSAFE(MemAllocManaged, &memory, 64, CU_MEM_ATTACH_GLOBAL);
    UNSAFE(MemHostAlloc, &(void *){0}, 64, 0);
    UNSAFE(MemHostRegister, pageable + PAGE, PAGE, 0);
    UNSAFE(MemHostUnregister, pageable);
    UNSAFE(MemFree, address(x));
    UNSAFE(MemFreeHost, pinned);
    UNSAFE(Array3DCreate, &(CUarray){0}, &shape);
    UNSAFE(ArrayDestroy, array);
}

TRIAL(unsafe_calls_on_pools)
{
    CUmemoryPool pool = new_pool(0);
    CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = DEVICE_0};
    CUmemAccessDesc grant = {DEVICE_0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr memory = address(pool_memory(pool, 64, b));
    UNSAFE(MemAllocFromPoolAsync, &(CUdeviceptr){0}, 64, pool, b);
    UNSAFE(MemFreeAsync, memory, b);
    UNSAFE(MemPoolCreate, &(CUmemoryPool){0}, &properties);
    UNSAFE(MemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){0});
    UNSAFE(MemPoolSetAccess, pool, &grant, 1);
    UNSAFE(MemPoolTrimTo, pool, 0);
    UNSAFE(MemPoolDestroy, pool);
}

TRIAL(unsafe_calls_on_mappings)
{
    CUmemAllocationProp physical = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = DEVICE_0};
    CUmemAccessDesc grant = {DEVICE_0, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr start = 0;
    SAFE(MemAddressReserve, &start, 2 * MIB, 0, 0, 0);
    SAFE(MemCreate, &handle, 2 * MIB, &physical, 0);
    SAFE(MemMap, start, 2 * MIB, 0, handle, 0);
    SAFE(MemSetAccess, start, 2 * MIB, &grant, 1);
    SAFE(MemUnmap, start, 2 * MIB);
    SAFE(MemRelease, handle);
    SAFE(MemAddressFree, start, 2 * MIB);
}

TRIAL(unsafe_calls_on_streams_and_events)
{
    CUevent event = NULL;
    CUstream stream = NULL;
    CUdeviceptr managed = address(managed_memory(PAGE));
    SAFE(StreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    SAFE(EventCreate, &event, CU_EVENT_DEFAULT);
    SAFE(EventRecord, event, b);
    SAFE(StreamWaitEvent, stream, event, 0);
    SAFE(MemsetD8Async, address(x), 0, 64, b);
    SAFE(MemcpyAsync, address(x), address(pinned), 64, b);
    SAFE(MemcpyAsync, address(x), address(pageable), 64, b);
    SAFE(MemcpyAsync, address(pageable), address(x), 64, b);
    SAFE(MemPrefetchAsync, managed, PAGE, DEVICE_0, 0, b);
    MUST(StreamSynchronize, b);
    UNSAFE(EventQuery, event);
    UNSAFE(EventSynchronize, event);
    SAFE(EventElapsedTime, &(float){0}, event, event);
    SAFE(EventDestroy, event);
    SAFE(StreamDestroy, stream);
}

TRIAL(unsafe_calls_on_graphs)
{
    begin_capture(b);
    LAUNCH(ADD, x, 1, b);
    CUgraph graph = end_capture(b);
    CUgraphExec executable = instantiated(graph);
    SAFE(GraphCreate, &(CUgraph){0}, 0);
    UNSAFE(GraphInstantiateWithFlags, &(CUgraphExec){0}, graph, 0);
    SAFE(GraphUpload, executable, b);
    SAFE(GraphLaunch, executable, b);
    UNSAFE(GraphExecDestroy, executable);
    SAFE(GraphDestroy, graph);
    MUST(StreamSynchronize, b);
}

TRIAL(unsafe_calls_on_contexts)
{
    CUdevResource whole = {0};
    CUdevResourceDesc descriptor = NULL;
    CUgreenCtx green = NULL;
    CUstream stream = NULL;
    SAFE(DevicePrimaryCtxRetain, &(CUcontext){0}, 0);
    SAFE(DevicePrimaryCtxRelease, 0);
    SAFE(DeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    SAFE(DevResourceGenerateDesc, &descriptor, &whole, 1);
    SAFE(GreenCtxCreate, &green, descriptor, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    SAFE(GreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0);
    MUST(StreamDestroy, stream);
    SAFE(GreenCtxDestroy, green);
}
