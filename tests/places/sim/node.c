#include "tests/places/sim/node.h"

#include <stdlib.h>
#include <string.h>

struct driver *node;
static CUcontext contexts[8];

void expect_result(int line, const char *call, CUresult actual, CUresult expected)
{
    if (actual != expected)
        cr_assert_fail("line %d: cu%s gave %d, not %d", line, call, actual, expected);
}

void expect_finding(berth_status status, const char *const *phrases)
{
    cr_assert_eq(status, BERTH_ERROR_CHECK, "nothing was found; expected \"%s\"", *phrases);
    for (; *phrases; phrases++)
        cr_assert(strstr(berth_last_error(), *phrases), "no \"%s\" in: %s", *phrases,
                  berth_last_error());
}

void expect_silence(void)
{
    if (node->hooks.launch_twin && sim_check(node) != BERTH_OK)
        cr_assert_fail("%s", berth_last_error());
}

static void retain_contexts(int devices)
{
    for (int device = 0; device < devices; device++)
        MUST(DevicePrimaryCtxRetain, &contexts[device], device);
    MUST(CtxPushCurrent, contexts[0]);
}

void open_node_with(struct sim_options options)
{
    close_node();
    if (sim_open(&options, &node) != BERTH_OK)
        cr_assert_fail("%s", berth_last_error());
    int devices = 0;
    MUST(DeviceGetCount, &devices);
    retain_contexts(devices);
}

void open_node(const char *preset, uint64_t seed)
{
    open_node_with((struct sim_options){.preset = preset, .seed = seed});
}

void open_chosen_driver(void)
{
    const char *chosen = getenv("BERTH_DRIVER");
    if (!chosen || strcmp(chosen, "cuda") != 0) {
        open_one_gpu();
        return;
    }
    if (cuda_driver_open(&node) != BERTH_OK)
        cr_skip_test("%s", berth_last_error());
    if (!node->GraphCreate)
        cr_skip_test("the driver is too old for graphs");
    retain_contexts(1);
}

void open_one_gpu(void)
{
    open_node("h100x1", 0);
}

berth_status verdict_at_close(void)
{
    berth_status status = node->close(node);
    node = NULL;
    return status;
}

void close_node(void)
{
    if (node)
        verdict_at_close();
}

CUcontext context_of(int device)
{
    return contexts[device];
}

void switch_to(int device)
{
    MUST(CtxPopCurrent, NULL);
    MUST(CtxPushCurrent, contexts[device]);
}

void enable_peer(int device, int peer)
{
    MUST(CtxPushCurrent, contexts[device]);
    MUST(CtxEnablePeerAccess, contexts[peer], 0);
    MUST(CtxPopCurrent, NULL);
}

CUstream new_stream(void)
{
    CUstream stream = NULL;
    MUST(StreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    return stream;
}

CUevent new_event(void)
{
    CUevent event = NULL;
    MUST(EventCreate, &event, CU_EVENT_DISABLE_TIMING);
    return event;
}

CUevent recorded(CUstream stream)
{
    CUevent event = new_event();
    MUST(EventRecord, event, stream);
    return event;
}

char *device_memory(size_t bytes)
{
    CUdeviceptr memory = 0;
    MUST(MemAlloc, &memory, bytes);
    return (char *)memory;
}

char *pinned_memory(size_t bytes)
{
    void *memory = NULL;
    MUST(MemHostAlloc, &memory, bytes, CU_MEMHOSTALLOC_PORTABLE);
    return memory;
}

char *managed_memory(size_t bytes)
{
    CUdeviceptr memory = 0;
    MUST(MemAllocManaged, &memory, bytes, CU_MEM_ATTACH_GLOBAL);
    return (char *)memory;
}

CUmemoryPool new_pool(int device)
{
    CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device},
    };
    CUmemoryPool pool = NULL;
    MUST(MemPoolCreate, &pool, &properties);
    return pool;
}

char *pool_memory(CUmemoryPool pool, size_t bytes, CUstream stream)
{
    CUdeviceptr memory = 0;
    MUST(MemAllocFromPoolAsync, &memory, bytes, pool, stream);
    return (char *)memory;
}

void order(CUstream first, CUstream second)
{
    CUevent event = recorded(first);
    MUST(StreamWaitEvent, second, event, 0);
    MUST(EventDestroy, event);
}

void copy(void *to, const void *from, size_t bytes, CUstream stream)
{
    MUST(MemcpyAsync, address(to), address(from), bytes, stream);
}

double now(void)
{
    return HOOK(node, now)();
}

void touch(CUstream stream, struct footprint bytes, bool writes)
{
    touch_in_team(stream, bytes, writes, 0);
}

void touch_in_team(CUstream stream, struct footprint bytes, bool writes, uint64_t team)
{
    HOOK(node, twin_touches)(stream, &bytes, writes, team);
    struct twin twin = {.name = writes ? "writer" : "reader", .seconds = 1e-6};
    expect_result(__LINE__, "Launch", HOOK(node, launch_twin)(stream, &twin), CUDA_SUCCESS);
}

void writes(CUstream stream, const void *base, size_t bytes)
{
    touch(stream, footprint_linear(base, bytes), true);
}

void reads(CUstream stream, const void *base, size_t bytes)
{
    touch(stream, footprint_linear(base, bytes), false);
}

static void count_run(void *runs)
{
    if (runs)
        ++*(int *)runs;
}

CUresult launch(CUstream stream, double seconds, int *runs)
{
    return HOOK(node, launch_twin)(stream,
                                   &(struct twin){"counter", count_run, runs, seconds, NULL});
}

void occupy(CUstream stream, double seconds)
{
    expect_result(__LINE__, "Launch", launch(stream, seconds, NULL), CUDA_SUCCESS);
}

void host_touch(const char *name, const void *base, size_t bytes, bool writes)
{
    struct footprint footprint = footprint_linear(base, bytes);
    HOOK(node, host_touches)(name, name, &footprint, writes, 0);
}
