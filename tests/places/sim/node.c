#include "tests/places/sim/node.h"

#include <string.h>

static CUcontext contexts[8];

void expect_result(struct assertion call, CUresult actual, CUresult expected)
{
    if (actual != expected)
        fail_at(call, "gave %d, not %d", actual, expected);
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
    if (sim_check(node) != BERTH_OK)
        cr_assert_fail("%s", berth_last_error());
}

void open_node_with(struct sim_options options)
{
    close_node();
    if (sim_open(&options, &node) != BERTH_OK)
        cr_assert_fail("%s", berth_last_error());
    int devices = 0;
    MUST(DeviceGetCount, &devices);
    for (int device = 0; device < devices; device++)
        MUST(DevicePrimaryCtxRetain, &contexts[device], device);
    MUST(CtxPushCurrent, contexts[0]);
}

void open_node(const char *preset, uint64_t seed)
{
    open_node_with((struct sim_options){.preset = preset, .seed = seed});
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
    expect_result(SITE("Launch"), HOOK(node, launch_twin)(stream, &twin), CUDA_SUCCESS);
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
    expect_result(SITE("Launch"), launch(stream, seconds, NULL), CUDA_SUCCESS);
}

void host_touch(const char *name, const void *base, size_t bytes, bool writes)
{
    struct footprint footprint = footprint_linear(base, bytes);
    HOOK(node, host_touches)(name, name, &footprint, writes, 0);
}
