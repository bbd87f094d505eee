/* Building graphs node by node, and instantiating them. */
#include "tests/places/conformance/kernels.h"

#include <sched.h>

static CUgraphNode empty_node(CUgraph graph)
{
    CUgraphNode added = NULL;
    MUST(GraphAddEmptyNode, &added, graph, NULL, 0);
    return added;
}

TRIAL(explicit_nodes_and_children_mix_with_captured_ones)
{
    CUgraph child = new_graph(), graph = new_graph(), clone = NULL;
    CUgraphNode added, empty;
    CUDA_MEMCPY3D box = box_of(pinned, x, 4, 2, 2);
    box.srcPitch = 16, box.srcHeight = 4;
    MUST(GraphAddMemcpyNode, &added, child, NULL, 0, &box, context_of(0));
    capture_into(graph, a);
    fill(x, 3, 64, a);
    CUgraphNode fills[2] = {last_node(a)};
    depend_on(a, NULL, 0);
    fill(x + 64, 4, 64, a);
    fills[1] = last_node(a);
    MUST(GraphAddEmptyNode, &empty, graph, fills, 2);
    MUST(GraphAddChildGraphNode, &added, graph, &empty, 1, child);
    MUST(GraphChildGraphNodeGetGraph, added, &clone);
    SAME(clone != child && node_count(clone) == 1, true);
    INVALID(GraphChildGraphNodeGetGraph, empty, &clone);
    MUST(GraphDestroy, child);
    SAME(end_capture(a), graph);
    run_graph(instantiated(graph), a);
    for (int i = 0; i < 16; i++)
        SAME(pinned[i], i < 8 ? 3 : 4);
}

TRIAL(dependencies_are_distinct_nodes_of_the_same_graph)
{
    CUgraph graph = new_graph();
    CUgraphNode added, own = empty_node(graph), twice[] = {own, own};
    CUgraphNode foreign = empty_node(new_graph());
    INVALID(GraphCreate, &(CUgraph){0}, 1);
    INVALID(GraphAddEmptyNode, &added, graph, twice, 2);
    INVALID(GraphAddEmptyNode, &added, graph, &foreign, 1);
    capture_into(graph, a);
    INVALID(StreamUpdateCaptureDependencies, a, &foreign, NULL, 1, 0);
    MUST(StreamUpdateCaptureDependencies, a, &own, NULL, 1, CU_STREAM_ADD_CAPTURE_DEPENDENCIES);
    MUST(StreamUpdateCaptureDependencies, a, &own, NULL, 1, CU_STREAM_ADD_CAPTURE_DEPENDENCIES);
    fill(x, 1, 64, a);
    end_capture(a);
}

TRIAL(listing_nodes)
{
    CUgraph graph = new_graph();
    CUgraphNode first = empty_node(graph), second = empty_node(graph);
    CUgraphNode listed[3] = {second, first, first};
    size_t count = 3;
    MUST(GraphGetNodes, graph, listed, &count);
    SAME(count, 2);
    SAME(listed[0] == first && listed[1] == second && !listed[2], true);
    count = 1;
    MUST(GraphGetNodes, graph, listed, &count);
    SAME(count, 1);
    count = 0;
    INVALID(GraphGetNodes, graph, listed, &count);
}

/* Adds a copy of 16 by 4 packed bytes from x to y, but for the changes to `it`. */
#define COPY_NODE(check, ...)                                                             \
    do {                                                                                  \
        CUDA_MEMCPY3D it = box_of(y, x, 16, 4, 1);                                        \
        __VA_ARGS__;                                                                      \
        check(GraphAddMemcpyNode, &(CUgraphNode){0}, graph, NULL, 0, &it, context_of(0)); \
    } while (0)

TRIAL(copy_nodes)
{
    CUgraph graph = new_graph();
    char *pooled = pool_memory(new_pool(0), PAGE, a);
    MUST(MemHostRegister, pageable + PAGE, PAGE, 0);
    COPY_NODE(MUST, it.srcPitch = 17, it.dstPitch = 19);
    COPY_NODE(MUST, it.srcDevice = address(pooled));
    COPY_NODE(MUST, it.srcDevice = address(managed_memory(PAGE)));
    COPY_NODE(MUST, it.srcDevice = address(pageable));
    COPY_NODE(MUST, it.srcDevice = address(pageable), it.dstDevice = address(pinned));
    COPY_NODE(MUST, it.Height = 1, it.srcPitch = INT32_MAX);
    COPY_NODE(TOLERATES, it.Height = 1, it.srcPitch = (size_t)INT32_MAX + 1);
    COPY_NODE(TOLERATES, it.Height = 1, it.srcPitch = 0);
    COPY_NODE(INVALID, it.srcPitch = 15);
    COPY_NODE(INVALID, it.WidthInBytes = 0);
    COPY_NODE(INVALID, it.Depth = 0);
    COPY_NODE(INVALID, it.dstDevice += BYTES - 63);
    COPY_NODE(INVALID, it.srcDevice = address(pageable + 2 * PAGE - 32));
    instantiated(graph);
}

TRIAL(instantiating)
{
    CUgraph graph = new_graph(), outer = new_graph(), clone = NULL;
    CUgraphExec executable;
    CUgraphNode child;
    run_graph(instantiated(graph), a);
    INVALID(GraphInstantiateWithFlags, &executable, graph, 1 << 20);
    INVALID(GraphInstantiateWithFlags, &executable, graph, CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD);
    MUST(GraphAddChildGraphNode, &child, outer, NULL, 0, graph);
    MUST(GraphInstantiateWithFlags, &executable, outer,
         CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
    MUST(GraphChildGraphNodeGetGraph, child, &clone);
    INVALID(GraphDestroy, clone);
    INVALID(GraphDestroy, NULL);
    INVALID(GraphExecDestroy, NULL);
    INVALID(GraphLaunch, NULL, a);
}

TRIAL(a_graph_is_busy_while_it_is_captured)
{
    CUgraph graph = new_graph();
    capture_into(graph, a);
    fill(x, 1, 64, a);
    TOLERATES(GraphInstantiateWithFlags, &(CUgraphExec){0}, graph, 0);
    TOLERATES(GraphAddChildGraphNode, &(CUgraphNode){0}, new_graph(), NULL, 0, graph);
    FAILS(ILLEGAL_STATE, StreamBeginCaptureToGraph, b, graph, NULL, NULL, 0, RELAXED);
    end_capture(a);
}

TRIAL(a_graph_may_be_launched_in_another_context)
{
    begin_capture(a);
    fill(x, 1, 64, a);
    LAUNCH(ADD, x, 1, a);
    CUgraphExec executable = finish(a);
    MUST(CtxPushCurrent, second_context());
    CUstream stream = new_stream();
    MUST(GraphLaunch, executable, stream);
    MUST(StreamSynchronize, stream);
    MUST(CtxPopCurrent, NULL);
    SAME(byte_at(x), 2);
}

static void count_call(void *calls)
{
    ++*(_Atomic int *)calls;
}

TRIAL(an_executable_keeps_the_user_objects_of_its_graph)
{
    const unsigned flags = CU_USER_OBJECT_NO_DESTRUCTOR_SYNC;
    static _Atomic int calls;
    CUuserObject object = NULL;
    CUgraph graph = new_graph();
    calls = 0;
    INVALID(UserObjectCreate, &object, &calls, count_call, 1, 0);
    INVALID(UserObjectCreate, &object, &calls, count_call, 0, flags);
    INVALID(UserObjectCreate, &object, &calls, NULL, 1, flags);
    MUST(UserObjectCreate, &object, &calls, count_call, 2, flags);
    INVALID(GraphRetainUserObject, graph, object, 0, 0);
    INVALID(GraphRetainUserObject, graph, object, 1, 8);
    INVALID(UserObjectRelease, object, 0);
    MUST(GraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    MUST(UserObjectRelease, object, 1);
    CUgraphExec executable = instantiated(graph);
    MUST(GraphDestroy, graph);
    run_graph(executable, a);
    SAME(calls, 0);
    MUST(GraphExecDestroy, executable);
    /* CUDA calls it on a thread of its own. If it never does, the trial counts as hung. */
    while (calls == 0)
        sched_yield();
}
