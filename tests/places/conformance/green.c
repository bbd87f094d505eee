/* Green contexts. */
#include "tests/places/conformance/kernels.h"

static CUdevResource whole_device(void)
{
    CUdevResource whole = {0};
    need_an_h100();
    MUST(DeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    return whole;
}

static CUgreenCtx green_of(CUdevResource *groups, unsigned count)
{
    CUdevResourceDesc descriptor = NULL;
    CUgreenCtx green = NULL;
    MUST(DevResourceGenerateDesc, &descriptor, groups, count);
    MUST(GreenCtxCreate, &green, descriptor, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    return green;
}

static CUgreenCtx new_green(void)
{
    CUdevResource whole = whole_device(), group = {0};
    MUST(DevSmResourceSplitByCount, &group, &(unsigned){1}, &whole, NULL, 0, 16);
    return green_of(&group, 1);
}

static CUstream stream_in(CUgreenCtx green)
{
    CUstream stream = NULL;
    MUST(GreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0);
    return stream;
}

static unsigned groups_of(unsigned sms)
{
    CUdevResource whole = whole_device();
    unsigned count = 0;
    MUST(DevSmResourceSplitByCount, NULL, &count, &whole, NULL, 0, sms);
    return count;
}

TRIAL(splitting_a_device)
{
    CUdevResource whole = whole_device(), groups[4] = {0}, rest = {0}, part;
    unsigned count = 3;
    SAME(whole.sm.smCount, 132);
    SAME(groups_of(1), 15);
    SAME(groups_of(16), 8);
    SAME(groups_of(24), 5);
    SAME(groups_of(32), 4);
    SAME(groups_of(40), 3);
    SAME(groups_of(64), 2);
    SAME(groups_of(132), 1);
    MUST(DevSmResourceSplitByCount, groups, &count, &whole, &rest, 0, 25);
    SAME(count, 3);
    SAME(groups[2].sm.smCount, 32);
    SAME(rest.sm.smCount, 36);
    count = 1;
    FAILS(INVALID_RESOURCE_CONFIGURATION, DevSmResourceSplitByCount, &part, &count, &whole, NULL, 0,
          133);
    count = 1;
    FAILS(INVALID_RESOURCE_CONFIGURATION, DevSmResourceSplitByCount, &part, &count, groups, NULL, 0,
          8);
    count = 0;
    INVALID(DevSmResourceSplitByCount, &part, &count, &whole, NULL, 0, 8);
    FAILS(INVALID_RESOURCE_TYPE, DeviceGetDevResource, 0, &part, CU_DEV_RESOURCE_TYPE_INVALID);
    FAILS(INVALID_DEVICE, DeviceGetDevResource, 99, &part, CU_DEV_RESOURCE_TYPE_SM);
}

TRIAL(groups_of_two_splits_are_not_to_be_combined)
{
    CUdevResource whole = whole_device(), groups[3] = {0};
    CUdevResourceDesc descriptor = NULL;
    MUST(DevSmResourceSplitByCount, groups, &(unsigned){2}, &whole, NULL, 0, 16);
    MUST(DevSmResourceSplitByCount, groups + 2, &(unsigned){1}, &whole, NULL, 0, 32);
    TOLERATES(DevResourceGenerateDesc, &descriptor, groups + 1, 2);
}

TRIAL(making_green_contexts)
{
    CUdevResource whole = whole_device(), groups[2] = {0}, told = {0};
    CUdevResourceDesc descriptor = NULL;
    MUST(DevSmResourceSplitByCount, groups, &(unsigned){2}, &whole, NULL, 0, 16);
    MUST(DevResourceGenerateDesc, &descriptor, groups, 1);
    INVALID(GreenCtxCreate, &(CUgreenCtx){0}, descriptor, 0, 0);

    CUgreenCtx green = green_of(groups, 2);
    MUST(GreenCtxGetDevResource, green, &told, CU_DEV_RESOURCE_TYPE_SM);
    SAME(told.sm.smCount, 32);
    MUST(DevSmResourceSplitByCount, groups, &(unsigned){1}, &told, NULL, 0, 8);
    SAME(groups->sm.smCount, 8);
    INVALID(GreenCtxStreamCreate, &(CUstream){0}, green, CU_STREAM_DEFAULT, 0);
    MUST(GreenCtxDestroy, green);
}

static CUresult add_one(void *stream)
{
    return try_launch(ADD, x, 1, stream);
}

TRIAL(a_green_stream_serves_under_the_primary_context)
{
    CUgreenCtx green = new_green(), told = NULL;
    CUstream stream = stream_in(green);
    CUcontext context = NULL;
    MUST(StreamGetGreenCtx, stream, &told);
    SAME(told, green);
    MUST(StreamGetGreenCtx, a, &told);
    SAME(told, NULL);
    MUST(StreamGetCtx, stream, &context);
    SAME(context == context_of(0), false);
    char *pooled = pool_memory(new_pool(0), 64, stream);
    fill(x, 0, 64, stream);
    ANSWERS(CUDA_SUCCESS, add_one(stream));
    ANSWERS(CUDA_SUCCESS, on_another_thread(add_one, stream));
    copy(pooled, x, 64, stream);
    order(stream, a);
    SAME(byte_at(pooled), 2);
    MUST(StreamDestroy, stream);
    MUST(GreenCtxDestroy, green);
}

TRIAL(a_green_context_may_be_current)
{
    CUgreenCtx green = new_green(), told = NULL;
    CUstream stream = stream_in(green);
    CUcontext context = NULL;
    MUST(StreamGetCtx, stream, &context);
    MUST(CtxPushCurrent, context);
    CUstream made = new_stream();
    CUevent event = new_event();
    char *memory = device_memory(64);
    MUST(StreamGetGreenCtx, made, &told);
    SAME(told, green);
    SAME(FACT(memory, CONTEXT) == (uintptr_t)context_of(0), true);
    MUST(EventRecord, event, stream);
    MUST(EventRecord, event, a);
    fill(memory, 1, 64, a);
    MUST(CtxPopCurrent, NULL);
    SAME(byte_at(memory), 1);
}

TRIAL(one_graph_may_span_green_contexts)
{
    CUstream first = stream_in(new_green()), second = stream_in(new_green());
    CUgraphExec executable;
    LAUNCH(ADD, x, 0, a);
    MUST(StreamSynchronize, a);
    begin_capture(first);
    fill(x, 0, 4, first);
    LAUNCH(ADD, x, 1, first);
    order(first, second);
    LAUNCH(ADD, x, 2, second);
    order(second, first);
    executable = finish(first);
    run_graph(executable, a);
    SAME(byte_at(x), 3);
}

/* Whether a loop of the context may have a body that was captured in the stream. */
static bool loop_takes(CUcontext context, CUstream stream)
{
    CUgraph graph = new_graph();
    CUgraphNodeParams loop = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    loop.conditional =
        (CUDA_CONDITIONAL_NODE_PARAMS){.type = CU_GRAPH_COND_TYPE_WHILE, .size = 1, .ctx = context};
    begin_capture(stream);
    LAUNCH(ADD, x, 1, stream);
    CUgraph turn = end_capture(stream);
    CUgraphNode added;
    return !CALL(GraphConditionalHandleCreate, &loop.conditional.handle, graph, context, 0, 0) &&
           !CALL(GraphAddNode, &added, graph, NULL, NULL, 0, &loop) &&
           !CALL(GraphAddChildGraphNode, &added, *loop.conditional.phGraph_out, NULL, 0, turn) &&
           !CALL(GraphInstantiateWithFlags, &(CUgraphExec){0}, graph, 0);
}

TRIAL(a_loop_keeps_to_one_green_context)
{
    CUstream stream = stream_in(new_green());
    CUcontext green = NULL;
    MUST(StreamGetCtx, stream, &green);
    SAME(loop_takes(green, stream), true);
    SAME(loop_takes(green, a), false);
    SAME(loop_takes(context_of(0), stream), false);
}

TRIAL(an_update_needs_its_green_context_current_or_named)
{
    CUstream streams[] = {stream_in(new_green()), stream_in(new_green())};
    CUgraphNode kernels[2];
    CUgraphExec executable = NULL;
    CUDA_KERNEL_NODE_PARAMS parameters[2];
    for (int i = 0; i < 2; i++) {
        begin_capture(streams[i]);
        LAUNCH(ADD, x, 1, streams[i]);
        kernels[i] = last_node(streams[i]);
        executable = instantiated(end_capture(streams[i]));
        MUST(GraphKernelNodeGetParams, kernels[i], &parameters[i]);
    }
    INVALID(GraphExecKernelNodeSetParams, executable, kernels[1], &parameters[0]);
    INVALID(GraphExecKernelNodeSetParams, executable, kernels[1], &parameters[1]);
    CUcontext green = NULL;
    MUST(StreamGetCtx, streams[1], &green);
    MUST(CtxPushCurrent, green);
    MUST(GraphExecKernelNodeSetParams, executable, kernels[1], &parameters[1]);
    MUST(CtxPopCurrent, NULL);
    SAME(parameters[1].ctx, green);
    parameters[1].func = NULL;
    MUST(GraphExecKernelNodeSetParams, executable, kernels[1], &parameters[1]);
}
