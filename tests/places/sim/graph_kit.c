#include "tests/places/sim/graph_kit.h"

void begin_capture(CUstream stream)
{
    MUST(StreamBeginCapture, stream, RELAXED);
}

void capture_into(CUgraph graph, CUstream stream)
{
    MUST(StreamBeginCaptureToGraph, stream, graph, NULL, NULL, 0, RELAXED);
}

CUgraph end_capture(CUstream stream)
{
    CUgraph graph = NULL;
    MUST(StreamEndCapture, stream, &graph);
    return graph;
}

void end_in_failure(CUstream stream, CUresult expected)
{
    CUgraph graph = NULL;
    GIVES(expected, StreamEndCapture, stream, &graph);
    EXPECT(!graph);
    EXPECT_EQ(capture_status(stream), CU_STREAM_CAPTURE_STATUS_NONE);
}

CUstreamCaptureStatus capture_status(CUstream stream)
{
    CUstreamCaptureStatus status;
    MUST(StreamIsCapturing, stream, &status);
    return status;
}

CUgraphNode last_node(CUstream stream)
{
    CUstreamCaptureStatus status;
    const CUgraphNode *nodes = NULL;
    size_t count = 0;
    MUST(StreamGetCaptureInfo, stream, &status, NULL, NULL, &nodes, NULL, &count);
    EXPECT_EQ(count, 1);
    return *nodes;
}

void depend_on(CUstream stream, CUgraphNode *nodes, size_t count)
{
    MUST(StreamUpdateCaptureDependencies, stream, nodes, NULL, count,
         CU_STREAM_SET_CAPTURE_DEPENDENCIES);
}

CUgraph new_graph(void)
{
    CUgraph graph = NULL;
    MUST(GraphCreate, &graph, 0);
    return graph;
}

size_t node_count(CUgraph graph)
{
    size_t count = 0;
    MUST(GraphGetNodes, graph, NULL, &count);
    return count;
}

CUgraphExec instantiated(CUgraph graph)
{
    CUgraphExec executable = NULL;
    MUST(GraphInstantiateWithFlags, &executable, graph, 0);
    return executable;
}

CUgraphExec finish(CUstream stream)
{
    CUgraph graph = end_capture(stream);
    CUgraphExec executable = instantiated(graph);
    MUST(GraphDestroy, graph);
    return executable;
}

void run_graph(CUgraphExec executable, CUstream stream)
{
    MUST(GraphLaunch, executable, stream);
    MUST(StreamSynchronize, stream);
}

void call_twin(CUstream stream, void (*run)(void *), void *argument)
{
    struct twin twin = {.name = "twin", .run = run, .argument = argument};
    expect_result(SITE("Launch"), HOOK(node, launch_twin)(stream, &twin), CUDA_SUCCESS);
}

CUgraph add_loop(CUgraph graph, CUgraphConditionalHandle handle, CUgraphNode dependency,
                 CUgraphNode *loop)
{
    CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    parameters.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){
        .handle = handle, .type = CU_GRAPH_COND_TYPE_WHILE, .size = 1, .ctx = context_of(0)};
    MUST(GraphAddNode, loop, graph, &dependency, NULL, dependency != NULL, &parameters);
    return parameters.conditional.phGraph_out[0];
}
