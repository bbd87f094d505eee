/* Changing the kernels of an executable graph, from the host and from the device. */
#include "tests/places/conformance/kernels.h"

#define UPDATABLE CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE

/* A graph of one kernel. */
struct single {
    CUgraph graph;
    CUgraphNode node;
    CUDA_KERNEL_NODE_PARAMS parameters;
};

static struct single single(enum kernel kernel, uint64_t value, CUstream stream)
{
    struct single made;
    begin_capture(stream);
    LAUNCH(kernel, x, value, stream);
    made.node = last_node(stream);
    made.graph = end_capture(stream);
    MUST(GraphKernelNodeGetParams, made.node, &made.parameters);
    return made;
}

static CUresult set_updatable(CUgraphNode kernel, int updatable)
{
    CUkernelNodeAttrValue value = {.deviceUpdatableKernelNode.deviceUpdatable = updatable};
    return CALL(GraphKernelNodeSetAttribute, kernel, UPDATABLE, &value);
}

TRIAL(an_update_holds_for_later_launches)
{
    struct single one = single(ADD, 1, a), ten = single(ADD, 10, a);
    CUgraphExec executable = instantiated(one.graph);
    fill(x, 0, 4, a);
    MUST(GraphLaunch, executable, a);
    MUST(GraphExecKernelNodeSetParams, executable, one.node, &ten.parameters);
    MUST(GraphDestroy, ten.graph);
    MUST(GraphLaunch, executable, a);
    MUST(GraphLaunch, instantiated(one.graph), a);
    SAME(byte_at(x), 12);
}

TRIAL(an_update_needs_a_kernel_of_the_executable)
{
    struct single one = single(ADD, 1, a), other = single(ADD, 2, a);
    CUgraphNode empty;
    MUST(GraphAddEmptyNode, &empty, one.graph, NULL, 0);
    CUgraphExec executable = instantiated(one.graph);
    INVALID(GraphKernelNodeGetParams, empty, &(CUDA_KERNEL_NODE_PARAMS){0});
    INVALID(GraphExecKernelNodeSetParams, executable, empty, &one.parameters);
    INVALID(GraphExecKernelNodeSetParams, executable, other.node, &one.parameters);
    other.parameters.blockDimX = 1025;
    INVALID(GraphExecKernelNodeSetParams, executable, one.node, &other.parameters);
    other.parameters.blockDimX = 0;
    INVALID(GraphExecKernelNodeSetParams, executable, one.node, &other.parameters);
    INVALID(GraphAddKernelNode, &empty, other.graph, NULL, 0, &other.parameters);
    TOLERATES(GraphAddKernelNode, &empty, other.graph, NULL, 0, &one.parameters);
}

TRIAL(an_update_keeps_the_context)
{
    struct single ours = single(ADD, 1, a);
    CUgraphExec executable = instantiated(ours.graph);
    MUST(CtxPushCurrent, second_context());
    struct single theirs = single(ADD, 2, new_stream());
    MUST(GraphExecKernelNodeSetParams, executable, ours.node, &ours.parameters);
    MUST(CtxPopCurrent, NULL);
    INVALID(GraphExecKernelNodeSetParams, executable, ours.node, &theirs.parameters);
}

TRIAL(an_update_reaches_into_a_child)
{
    struct single one = single(ADD, 1, a), ten = single(ADD, 10, a);
    CUgraph outer = new_graph(), clone = NULL;
    CUgraphNode child, inner = NULL;
    MUST(GraphAddChildGraphNode, &child, outer, NULL, 0, one.graph);
    MUST(GraphChildGraphNodeGetGraph, child, &clone);
    MUST(GraphGetNodes, clone, &inner, &(size_t){1});
    CUgraphExec executable = instantiated(outer);
    INVALID(GraphExecKernelNodeSetParams, executable, one.node, &ten.parameters);
    MUST(GraphExecKernelNodeSetParams, executable, inner, &ten.parameters);
    fill(x, 0, 4, a);
    run_graph(executable, a);
    SAME(byte_at(x), 10);
}

TRIAL(a_switch_is_for_good_and_for_one_executable)
{
    struct single one = single(ADD, 1, a);
    CUgraphNode added;
    MUST(GraphAddEmptyNode, &added, one.graph, NULL, 0);
    ANSWERS(CUDA_ERROR_INVALID_VALUE, set_updatable(added, 1));
    ANSWERS(CUDA_SUCCESS, set_updatable(one.node, 1));
    ANSWERS(CUDA_ERROR_NOT_SUPPORTED, set_updatable(one.node, 0));
    TOLERATES(GraphAddChildGraphNode, &added, new_graph(), NULL, 0, one.graph);
    CUgraphExec executable = instantiated(one.graph);
    FAILS(NOT_SUPPORTED, GraphInstantiateWithFlags, &(CUgraphExec){0}, one.graph, 0);
    MUST(GraphExecKernelNodeSetParams, executable, one.node, &one.parameters);
    MUST(GraphExecDestroy, executable);
    instantiated(one.graph);
}

TRIAL(a_node_that_is_switched_off_stays_off_until_it_is_updated)
{
    struct single one = single(ADD, 1, a);
    CUkernelNodeAttrValue value = {0};
    ANSWERS(CUDA_SUCCESS, set_updatable(one.node, 1));
    MUST(GraphKernelNodeGetAttribute, one.node, UPDATABLE, &value);
    MUST(StreamBeginCaptureToGraph, a, one.graph, &one.node, NULL, 1, RELAXED);
    LAUNCH(SWITCH_OFF, x, (uintptr_t)value.deviceUpdatableKernelNode.devNode, a);
    CUgraphExec executable = instantiated(end_capture(a));
    fill(x, 0, 4, a);
    MUST(GraphUpload, executable, a);
    run_graph(executable, a);
    run_graph(executable, a);
    SAME(byte_at(x), 1);
    MUST(GraphExecKernelNodeSetParams, executable, one.node, &one.parameters);
    run_graph(executable, a);
    SAME(byte_at(x), 2);
}
