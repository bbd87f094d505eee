/* The one table through which every CUDA call goes. `cuda` fills it from libcuda and `sim` with a
 * simulated machine, so the code above it is the same for both. */
#ifndef BERTH_PLACES_DRIVER_H
#define BERTH_PLACES_DRIVER_H

#include "places/pledge.h"
#include "support/footprint.h"

#include <berth/place.h>
#include <berth/task.h>

#include <cuda.h>
#include <cudaTypedefs.h>

/* Each name, less its "cu", with the version whose ABI Berth was written against. */
#define DRIVER_FUNCTIONS(X)                   \
    X(GetErrorName, 6000)                     \
    X(DeviceGetCount, 2000)                   \
    X(DeviceGet, 2000)                        \
    X(DeviceGetAttribute, 2000)               \
    X(DeviceGetPCIBusId, 4010)                \
    X(DeviceTotalMem, 3020)                   \
    X(DeviceCanAccessPeer, 4000)              \
    X(DevicePrimaryCtxRetain, 7000)           \
    X(DevicePrimaryCtxRelease, 11000)         \
    X(CtxCreate, 3020)                        \
    X(CtxDestroy, 4000)                       \
    X(CtxPushCurrent, 4000)                   \
    X(CtxPopCurrent, 4000)                    \
    X(CtxGetCurrent, 4000)                    \
    X(CtxGetDevice, 2000)                     \
    X(CtxEnablePeerAccess, 4000)              \
    X(CtxGetStreamPriorityRange, 5050)        \
    X(StreamCreate, 2000)                     \
    X(StreamCreateWithPriority, 5050)         \
    X(StreamDestroy, 4000)                    \
    X(StreamGetCtx, 9020)                     \
    X(StreamIsCapturing, 10000)               \
    X(StreamSynchronize, 2000)                \
    X(StreamWaitEvent, 3020)                  \
    X(EventCreate, 2000)                      \
    X(EventDestroy, 4000)                     \
    X(EventRecord, 2000)                      \
    X(EventQuery, 2000)                       \
    X(EventSynchronize, 2000)                 \
    X(EventElapsedTime, 2000)                 \
    X(MemAlloc, 3020)                         \
    X(MemAllocManaged, 6000)                  \
    X(MemFree, 3020)                          \
    X(MemHostAlloc, 2020)                     \
    X(MemFreeHost, 2000)                      \
    X(MemHostRegister, 6050)                  \
    X(MemHostUnregister, 4000)                \
    X(MemHostGetDevicePointer, 3020)          \
    X(MemAdvise, 12020)                       \
    X(MemGetInfo, 3020)                       \
    X(MemGetAllocationGranularity, 10020)     \
    X(MemPoolCreate, 11020)                   \
    X(MemPoolDestroy, 11020)                  \
    X(MemPoolSetAttribute, 11020)             \
    X(MemPoolSetAccess, 11020)                \
    X(MemPoolTrimTo, 11020)                   \
    X(MemAllocFromPoolAsync, 11020)           \
    X(MemFreeAsync, 11020)                    \
    X(MemPrefetchAsync, 12020)                \
    X(MemcpyAsync, 4000)                      \
    X(Memcpy2DAsync, 3020)                    \
    X(MemcpyPeerAsync, 4000)                  \
    X(Memcpy3DAsync, 3020)                    \
    X(Memcpy3DPeerAsync, 4000)                \
    X(MemsetD8Async, 3020)                    \
    X(MemsetD16Async, 3020)                   \
    X(MemsetD32Async, 3020)                   \
    X(MemsetD2D8Async, 3020)                  \
    X(MemsetD2D16Async, 3020)                 \
    X(MemsetD2D32Async, 3020)                 \
    X(Array3DCreate, 3020)                    \
    X(Array3DGetDescriptor, 3020)             \
    X(ArrayDestroy, 2000)                     \
    X(PointerGetAttributes, 7000)             \
    X(MemAddressReserve, 10020)               \
    X(MemAddressFree, 10020)                  \
    X(MemCreate, 10020)                       \
    X(MemRelease, 10020)                      \
    X(MemMap, 10020)                          \
    X(MemUnmap, 10020)                        \
    X(MemSetAccess, 10020)                    \
    X(DeviceGetP2PAttribute, 8000)            \
    X(DeviceGetName, 2000)                    \
    X(ThreadExchangeStreamCaptureMode, 10010) \
    X(LaunchKernel, 4000)

/* Those that a driver older than 12.5 lacks. They are then all null. */
#define GREEN_FUNCTIONS(X)              \
    X(DeviceGetDevResource, 12040)      \
    X(DevSmResourceSplitByCount, 12040) \
    X(DevResourceGenerateDesc, 12040)   \
    X(GreenCtxCreate, 12040)            \
    X(GreenCtxDestroy, 12040)           \
    X(GreenCtxGetDevResource, 12040)    \
    X(GreenCtxStreamCreate, 12050)      \
    X(StreamGetGreenCtx, 12040)

/* Likewise for a driver older than 12.4. */
#define GRAPH_FUNCTIONS(X)                    \
    X(StreamBeginCapture, 10010)              \
    X(StreamBeginCaptureToGraph, 12030)       \
    X(StreamEndCapture, 10000)                \
    X(StreamGetCaptureInfo, 12030)            \
    X(StreamUpdateCaptureDependencies, 12030) \
    X(GraphCreate, 10000)                     \
    X(GraphDestroy, 10000)                    \
    X(GraphAddKernelNode, 12000)              \
    X(GraphAddMemcpyNode, 10000)              \
    X(GraphAddEmptyNode, 10000)               \
    X(GraphAddChildGraphNode, 10000)          \
    X(GraphChildGraphNodeGetGraph, 10000)     \
    X(GraphAddNode, 12030)                    \
    X(GraphConditionalHandleCreate, 12030)    \
    X(GraphGetNodes, 10000)                   \
    X(GraphNodeGetType, 10000)                \
    X(GraphKernelNodeGetParams, 12000)        \
    X(GraphKernelNodeGetAttribute, 11000)     \
    X(GraphKernelNodeSetAttribute, 11000)     \
    X(GraphInstantiateWithFlags, 11040)       \
    X(GraphExecKernelNodeSetParams, 12000)    \
    X(GraphExecDestroy, 10000)                \
    X(GraphUpload, 11010)                     \
    X(GraphLaunch, 10000)                     \
    X(UserObjectCreate, 11030)                \
    X(UserObjectRelease, 11030)               \
    X(GraphRetainUserObject, 11030)

/* For Berth's own kernels. A driver that runs twins instead leaves them null. */
#define KERNEL_FUNCTIONS(X)    \
    X(LibraryLoadData, 12000)  \
    X(LibraryGetKernel, 12000) \
    X(LibraryUnload, 12000)

/* A C function that stands in for a task's kernels. It runs in stream order, on whichever thread
 * is in the driver then, with `driver_called` set. It makes no CUDA call. */
struct twin {
    const char *name;
    void (*run)(void *argument);
    void *argument;
    double seconds; /* that it takes with the whole GPU; longer in a green stream */
    /* Not null for a part of a collective. The n-th such twins of all the ranks start together,
     * once each has reached the head of its stream, and have all run before any finishes. */
    void *communicator;
};

/* What CUDA has no call for. Every entry is null under `cuda`. Names are copied. */
struct driver_hooks {
    /* Declares bytes that the stream's next twin touches. Accesses of one `team`, unless that is
     * zero, have shared the bytes out among themselves, and do not race with each other. */
    void (*twin_touches)(CUstream stream, const struct footprint *bytes, bool writes,
                         uint64_t team);
    CUresult (*launch_twin)(CUstream stream, const struct twin *twin);
    /* Whether a GPU could launch the kernel that a twin will stand in for. */
    berth_status (*check_launch)(const berth_kernel *kernel, uint64_t parameter_bytes);
    /* For a twin in a graph, as it runs: what cudaGraphSetConditional and
     * cudaGraphKernelNodeSetEnabled are to a kernel. */
    void (*set_conditional)(CUgraphConditionalHandle handle, unsigned value);
    void (*set_node_enabled)(CUgraphDeviceNode node, bool enabled);

    /* Declares bytes that host code touches from now until `host_done` for the same owner. */
    void (*host_touches)(const void *owner, const char *name, const struct footprint *bytes,
                         bool writes, uint64_t team);
    void (*host_done)(const void *owner);
    /* From now on the owner's bytes are in the hands of a body or a caller. */
    void (*host_entrusts)(const void *owner);
    /* Brackets what this thread does for a body or a caller, which may touch those bytes. */
    void (*serve_caller)(bool begins);

    /* Holds a task to its pledges until `end_watch`: from this call to that, or from where the
     * stream stands at the one to where it stands at the other. Either may return null, for no
     * watch. These three are also null where no body runs. */
    struct watch *(*watch_now)(const struct pledges *pledges);
    struct watch *(*watch_stream)(const struct pledges *pledges, CUdevice gpu, CUstream stream);
    /* A broken pledge is a finding, and also BERTH_ERROR_CHECK unless the stream is still busy. */
    berth_status (*end_watch)(struct watch *watch);

    /* The virtual clock, in seconds. */
    double (*now)(void);
    /* Lets time pass until some stream finishes an operation or the clock reads `deadline`.
     * An operation that finished after a query found it unfinished counts at once. Returns false,
     * with no time passed, if nothing is queued and the deadline is infinite. */
    bool (*pass_time)(double deadline);
    /* Between these two, the caller stands in for a thread that would run beside others. The work
     * that it enqueues arrives as late as its calls would make it, but the clock is not moved on.
     * The second returns when that thread would be done, or zero if it enqueued nothing. */
    void (*begin_turn)(void);
    double (*end_turn)(void);

    /* In place of the NCCL library. */
    const struct nccl_table *nccl;
    /* In place of what hwloc finds on this host. Nothing is ever bound by it. */
    const struct wiring *wiring;
};

struct driver {
#define DRIVER_FIELD(name, version) PFN_cu##name##_v##version name;
    DRIVER_FUNCTIONS(DRIVER_FIELD)
    GREEN_FUNCTIONS(DRIVER_FIELD)
    GRAPH_FUNCTIONS(DRIVER_FIELD)
    KERNEL_FUNCTIONS(DRIVER_FIELD)
#undef DRIVER_FIELD
    struct driver_hooks hooks;
    /* Frees the driver. BERTH_ERROR_CHECK passes on the simulator's findings and leaks. */
    berth_status (*close)(struct driver *driver);
};

/* CUDA's functions take no driver, so a simulated one learns here which machine is meant. */
extern _Thread_local struct driver *driver_called;

static inline struct driver *driver_select(struct driver *driver)
{
    driver_called = driver;
    return driver;
}

/* CU(driver, EventRecord)(event, stream) and HOOK(driver, now)() */
#define CU(driver, name) (driver_select(driver)->name)
#define HOOK(driver, name) (driver_select(driver)->hooks.name)

/* Classifies a result. For a failure it sets the message: `action`, then CUDA's name for it. */
berth_status driver_check(struct driver *driver, CUresult result, const char *action);

/* While any thread captures a stream in CUDA's global mode, calls such as cuEventQuery break that
 * capture, on whichever thread. This exempts the calling one, until it restores the mode that this
 * returns. `driver` may be null. */
static inline CUstreamCaptureMode captures_disregard(struct driver *driver)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (driver)
        CU(driver, ThreadExchangeStreamCaptureMode)(&mode);
    return mode;
}

static inline void captures_regard(struct driver *driver, CUstreamCaptureMode mode)
{
    if (mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        CU(driver, ThreadExchangeStreamCaptureMode)(&mode);
}

/* Makes any context current, until context_leave restores the caller's. */
static inline berth_status context_enter(struct driver *driver, CUcontext context)
{
    return driver_check(driver, CU(driver, CtxPushCurrent)(context), "entering a CUDA context");
}

static inline void context_leave(struct driver *driver)
{
    CUcontext popped;
    CU(driver, CtxPopCurrent)(&popped);
}

/* context_enter, but tries twice: for where a failure would leak something. */
static inline berth_status context_enter_insisting(struct driver *driver, CUcontext context)
{
    return context_enter(driver, context) == BERTH_OK ? BERTH_OK : context_enter(driver, context);
}

/* Leaves, and passes on the result of the call that was made inside. */
static inline berth_status context_leave_with(struct driver *driver, CUresult result,
                                              const char *action)
{
    context_leave(driver);
    return driver_check(driver, result, action);
}

/* Pinned, managed or device memory of the current context, as the kind of place says. */
CUresult driver_allocate(struct driver *driver, berth_place_kind kind, uint64_t bytes,
                         void **address);
CUresult driver_free(struct driver *driver, berth_place_kind kind, void *address);

/* Whether the handle stands for a stream of whichever context is current. */
static inline bool stream_is_default(CUstream stream)
{
    return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

/* Waits for a stream whose memory is about to be reused, so it tries twice. */
static inline CUresult stream_drain(struct driver *driver, CUstream stream)
{
    CUresult result = CU(driver, StreamSynchronize)(stream);
    return result == CUDA_SUCCESS ? result : CU(driver, StreamSynchronize)(stream);
}

/* Records an event that keeps the time, which it makes first if that is null. */
static inline bool timed_event_record(struct driver *driver, CUevent *event, CUstream stream)
{
    CUevent made = NULL;
    if (!*event && CU(driver, EventCreate)(&made, CU_EVENT_DEFAULT) == CUDA_SUCCESS)
        *event = made;
    return *event && CU(driver, EventRecord)(*event, stream) == CUDA_SUCCESS;
}

/* Loads libcuda. BERTH_ERROR_NO_DEVICE, with the reason, if no GPU answers. */
berth_status cuda_driver_open(struct driver **driver);

#endif
