/* Machines, contexts, handles and leaks. */
#include "places/topology/wiring.h"
#include "tests/places/sim/node.h"

#include <string.h>

static void set_up(void)
{
    open_node("pciex4", 0);
}

TestSuite(handles, .init = set_up, .fini = close_node);

Test(handles, the_table_is_full)
{
#define IS_SET(name, version) cr_assert(node->name != NULL, #name);
    DRIVER_FUNCTIONS(IS_SET)
    GREEN_FUNCTIONS(IS_SET)
    GIVES(CUDA_ERROR_NOT_SUPPORTED, LaunchKernel, NULL, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    cr_assert_eq(driver_check(node, CUDA_ERROR_UNKNOWN, "testing"), BERTH_ERROR_DRIVER);
    cr_assert(strstr(berth_last_error(), "CUDA_ERROR_UNKNOWN"));
}

static void expect_preset(const char *preset, int devices, bool has_peers)
{
    open_node(preset, 0);
    int count = 0, peers = -1, pools = 0;
    MUST(DeviceGetCount, &count);
    MUST(DeviceCanAccessPeer, &peers, 0, count - 1);
    MUST(DeviceGetAttribute, &pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, count - 1);
    cr_assert(count == devices && peers == has_peers && pools && node->hooks.wiring->cores > 0,
              "%s", preset);
    GIVES(CUDA_ERROR_INVALID_DEVICE, DeviceGet, &count, devices);
}

Test(handles, presets)
{
    expect_preset("h100x1", 1, false);
    expect_preset("h100x8", 8, true);
    expect_preset("pciex4", 4, false);
    struct driver *none = NULL;
    cr_assert_eq(sim_open(&(struct sim_options){.preset = "h100x2"}, &none), BERTH_ERROR_INVALID);
    cr_assert(strstr(berth_last_error(), "BERTH_SIM_MACHINE is \"h100x2\""));
    cr_assert(strstr(berth_last_error(), "h100x1, h100x8, pciex4 or mixedx3"));
}

Test(handles, machines_share_neither_context_stacks_nor_handles)
{
    CUstream stream = new_stream();
    struct driver *first = node;
    cr_assert_eq(sim_open(&(struct sim_options){.preset = "h100x1"}, &node), BERTH_OK);
    CUcontext current = context_of(0);
    MUST(CtxGetCurrent, &current);
    cr_assert_null(current);
    GIVES(CUDA_ERROR_INVALID_HANDLE, StreamSynchronize, stream);
    FOUND("stale handle");
    close_node();
    node = first;
    MUST(StreamSynchronize, stream);
    expect_silence();
}

Test(handles, default_streams_belong_to_the_current_context)
{
    CUcontext context = NULL;
    switch_to(2);
    MUST(StreamGetCtx, CU_STREAM_PER_THREAD, &context);
    cr_assert_eq(context, context_of(2));
    MUST(CtxPopCurrent, NULL);
    GIVES(CUDA_ERROR_INVALID_CONTEXT, StreamGetCtx, NULL, &context);
    expect_silence();
    GIVES(CUDA_ERROR_INVALID_CONTEXT, StreamSynchronize, NULL);
    FOUND("wrong context", "cuStreamSynchronize", "none current");
}

Test(handles, a_launch_needs_its_streams_context)
{
    CUstream stream = new_stream();
    switch_to(1);
    cr_assert_eq(launch(stream, 0, NULL), CUDA_ERROR_INVALID_HANDLE);
    FOUND("wrong context", "counter", "stream of device 0", "device 1 current");
}

Test(handles, an_event_is_awaited_anywhere_but_recorded_only_at_home)
{
    CUevent event = recorded(new_stream());
    switch_to(1);
    CUstream stream = new_stream();
    MUST(StreamWaitEvent, stream, event, 0);
    expect_silence();
    GIVES(CUDA_ERROR_INVALID_HANDLE, EventRecord, event, stream);
    FOUND("wrong context", "event of device 0");
}

Test(handles, a_destroyed_event_stays_stale)
{
    CUevent event = new_event();
    MUST(EventDestroy, event);
    new_event();
    GIVES(CUDA_ERROR_INVALID_HANDLE, EventQuery, event);
    FOUND("stale handle", "cuEventQuery");
}

Test(handles, a_destroyed_stream_finishes_its_work)
{
    CUstream stream = new_stream();
    int runs = 0;
    launch(stream, 1, &runs);
    CUevent event = recorded(stream);
    MUST(StreamDestroy, stream);
    cr_assert_eq(runs, 0);
    MUST(EventSynchronize, event);
    cr_assert_eq(runs, 1);
    cr_assert_eq(launch(stream, 0, NULL), CUDA_ERROR_INVALID_HANDLE);
    FOUND("stale handle", "stream");
}

Test(handles, a_released_context_is_stale)
{
    MUST(DevicePrimaryCtxRelease, 1);
    GIVES(CUDA_ERROR_CONTEXT_IS_DESTROYED, CtxPushCurrent, context_of(1));
    FOUND("stale handle", "released context of device 1");
}

/* Makes one of everything, and frees all but the one that `leak` names. */
static berth_status close_leaking(const char *leak)
{
    open_one_gpu();
    CUstream stream = new_stream();
    CUevent event = new_event();
    CUmemoryPool pool = new_pool(0);
    char *device = device_memory(8), *pinned = pinned_memory(8);
    char *pooled = pool_memory(pool, 8, stream);
    if (!strstr(leak, "pool memory"))
        MUST(MemFreeAsync, address(pooled), stream);
    if (!strstr(leak, "a pool"))
        MUST(MemPoolDestroy, pool);
    if (!strstr(leak, "stream"))
        MUST(StreamDestroy, stream);
    if (!strstr(leak, "event"))
        MUST(EventDestroy, event);
    if (!strstr(leak, "device memory"))
        MUST(MemFree, address(device));
    if (!strstr(leak, "pinned memory"))
        MUST(MemFreeHost, pinned);
    if (!strstr(leak, "retained"))
        MUST(DevicePrimaryCtxRelease, 0);
    return verdict_at_close();
}

Test(handles, every_kind_of_leak_is_reported)
{
    cr_assert_eq(close_leaking("nothing"), BERTH_OK, "%s", berth_last_error());
    const char *leaks[] = {"pool memory",   "a pool",        "stream",  "event",
                           "device memory", "pinned memory", "retained"};
    for (size_t i = 0; i < sizeof leaks / sizeof *leaks; i++)
        expect_finding(close_leaking(leaks[i]), (const char *[]){"leak", leaks[i], NULL});
}
