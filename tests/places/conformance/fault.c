/* What is left after a kernel faults. That ruins CUDA for the process, so it has one to itself. */
#include "places/sim/sim.h"
#include "tests/places/conformance/kernels.h"

#define STUCK(...) FAILS(ILLEGAL_ADDRESS, __VA_ARGS__)

static void make_a_kernel_fault(void)
{
    if (is_simulated())
        sim_fault_device(node, 0);
    LAUNCH(ADD, NULL, 1, a);
    STUCK(StreamSynchronize, a);
}

static void try_streams_and_events(CUevent finished)
{
    STUCK(StreamSynchronize, b);
    STUCK(StreamCreate, &(CUstream){0}, 0);
    STUCK(StreamGetCtx, b, &(CUcontext){0});
    STUCK(StreamGetGreenCtx, b, &(CUgreenCtx){0});
    STUCK(StreamIsCapturing, b, &(CUstreamCaptureStatus){0});
    STUCK(StreamWaitEvent, b, finished, 0);
    STUCK(EventCreate, &(CUevent){0}, 0);
    STUCK(EventQuery, finished);
    STUCK(EventSynchronize, finished);
    STUCK(EventRecord, finished, b);
    STUCK(EventDestroy, finished);
    STUCK(StreamDestroy, b);
}

static void try_memory(CUmemoryPool pool, char *pooled)
{
    CUpointer_attribute type = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    ANSWERS(CUDA_ERROR_ILLEGAL_ADDRESS, try_launch(ADD, x, 1, a));
    STUCK(MemcpyAsync, address(x), address(y), 64, a);
    STUCK(MemsetD8Async, address(x), 0, 64, a);
    STUCK(MemAlloc, &(CUdeviceptr){0}, 64);
    STUCK(MemHostAlloc, &(void *){0}, 64, 0);
    STUCK(MemGetInfo, &(size_t){0}, &(size_t){0});
    MUST(PointerGetAttributes, 1, &type, &(void *){&(unsigned){0}}, address(x));
    STUCK(MemFreeAsync, address(pooled), a);
    TOLERATES(MemPoolTrimTo, pool, 0);
    TOLERATES(MemPoolDestroy, pool);
    STUCK(MemFree, address(x));
    STUCK(MemHostUnregister, pageable);
    STUCK(MemFreeHost, pinned);
}

static void try_graphs(CUgraph graph, CUgraphExec executable)
{
    STUCK(StreamBeginCapture, a, RELAXED);
    MUST(GraphCreate, &(CUgraph){0}, 0);
    STUCK(GraphInstantiateWithFlags, &(CUgraphExec){0}, graph, 0);
    STUCK(GraphLaunch, executable, a);
    MUST(GraphExecDestroy, executable);
    MUST(GraphDestroy, graph);
}

TRIAL(a_fault_sticks)
{
    CUmemAllocationProp physical = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = DEVICE_0};
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr start = 0;
    CUcontext other = second_context();
    CUmemoryPool pool = new_pool(0);
    char *pooled = pool_memory(pool, 64, b);
    CUevent finished = recorded(b);
    MUST(EventSynchronize, finished);
    MUST(MemHostRegister, pageable, PAGE, 0);
    MUST(MemAddressReserve, &start, 2 * MIB, 0, 0, 0);
    MUST(MemCreate, &handle, 2 * MIB, &physical, 0);
    MUST(MemMap, start, 2 * MIB, 0, handle, 0);
    begin_capture(a);
    LAUNCH(ADD, x, 1, a);
    CUgraph graph = end_capture(a);
    CUgraphExec executable = instantiated(graph);

    make_a_kernel_fault();
    try_streams_and_events(finished);
    try_memory(pool, pooled);
    try_graphs(graph, executable);
    MUST(MemUnmap, start, 2 * MIB);
    TOLERATES(MemRelease, handle);
    MUST(MemAddressFree, start, 2 * MIB);
    MUST(DeviceGetAttribute, &(int){0}, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0);
    MUST(CtxGetDevice, &(CUdevice){0});
    MUST(CtxPushCurrent, context_of(0));
    MUST(CtxPopCurrent, NULL);
    MUST(DevicePrimaryCtxRetain, &(CUcontext){0}, 0);
    MUST(DevicePrimaryCtxRelease, 0);
    MUST(CtxPushCurrent, other);
    STUCK(MemAlloc, &(CUdeviceptr){0}, 64);
    STUCK(StreamSynchronize, CU_STREAM_LEGACY);
    MUST(CtxPopCurrent, NULL);
}
