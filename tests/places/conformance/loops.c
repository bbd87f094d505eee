/* Conditional nodes. */
#include "tests/places/conformance/kernels.h"

struct loop {
    CUgraph graph, body;
    CUgraphConditionalHandle handle;
};

static CUgraphConditionalHandle new_condition(CUgraph graph, unsigned initial)
{
    CUgraphConditionalHandle handle = 0;
    MUST(GraphConditionalHandleCreate, &handle, graph, context_of(0), initial,
         CU_GRAPH_COND_ASSIGN_DEFAULT);
    return handle;
}

static struct loop new_loop(unsigned initial)
{
    struct loop loop = {.graph = new_graph()};
    loop.handle = new_condition(loop.graph, initial);
    loop.body = add_loop(loop.graph, loop.handle, NULL, &(CUgraphNode){0});
    return loop;
}

static CUresult try_conditional(CUgraph graph, CUgraphConditionalHandle handle,
                                CUgraphConditionalNodeType type, unsigned bodies, CUcontext context)
{
    CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_CONDITIONAL};
    parameters.conditional = (CUDA_CONDITIONAL_NODE_PARAMS){
        .handle = handle, .type = type, .size = bodies, .ctx = context};
    return CALL(GraphAddNode, &(CUgraphNode){0}, graph, NULL, NULL, 0, &parameters);
}

TRIAL(a_loop_turns_while_its_condition_holds)
{
    for (unsigned initial = 0; initial < 2; initial++) {
        struct loop loop = new_loop(initial);
        capture_into(loop.body, a);
        LAUNCH(ADD, y, 1, a);
        LAUNCH(COUNT_DOWN, x, loop.handle, a);
        end_capture(a);
        CUgraphExec executable = instantiated(loop.graph);
        fill(y, 0, 4, a);
        for (unsigned turns = 3; turns < 5; turns++) {
            MUST(MemsetD32Async, address(x), turns, 1, a);
            run_graph(executable, a);
        }
        SAME(byte_at(y), initial * 7);
    }
}

TRIAL(a_condition_is_for_one_node_of_its_graph_and_context)
{
    const CUresult bad = CUDA_ERROR_INVALID_VALUE;
    const CUgraphConditionalNodeType loops = CU_GRAPH_COND_TYPE_WHILE;
    CUcontext own = context_of(0);
    struct loop loop = new_loop(0);
    CUgraph graph = new_graph();
    CUgraphConditionalHandle handle = new_condition(graph, 0);
    INVALID(GraphConditionalHandleCreate, &handle, graph, own, 0, 8);
    INVALID(GraphInstantiateWithFlags, &(CUgraphExec){0}, graph, 0);
    ANSWERS(bad, try_conditional(loop.graph, loop.handle, loops, 1, own));
    ANSWERS(bad, try_conditional(new_graph(), new_condition(graph, 0), loops, 1, own));
    ANSWERS(bad, try_conditional(graph, new_condition(graph, 0), loops, 0, own));
    ANSWERS(bad, try_conditional(graph, new_condition(graph, 0), loops, 2, own));
    ANSWERS(bad, try_conditional(graph, new_condition(graph, 0), loops, 1, second_context()));
    TOLERATED(try_conditional(graph, handle, CU_GRAPH_COND_TYPE_IF, 1, own));
}

TRIAL(a_graph_with_a_loop_has_one_executable_and_no_copies)
{
    struct loop loop = new_loop(0);
    FAILS(NOT_SUPPORTED, GraphAddChildGraphNode, &(CUgraphNode){0}, new_graph(), NULL, 0,
          loop.graph);
    FAILS(NOT_SUPPORTED, GraphInstantiateWithFlags, &(CUgraphExec){0}, loop.body, 0);
    CUgraphExec executable = instantiated(loop.graph);
    FAILS(NOT_SUPPORTED, GraphInstantiateWithFlags, &(CUgraphExec){0}, loop.graph, 0);
    MUST(GraphExecDestroy, executable);
    run_graph(instantiated(loop.graph), a);
}

/* Ends the capture, and makes a loop with a copy of it for a body, as Berth does. CUDA may refuse
 * that at either step. */
static bool serves_as_body(CUstream stream)
{
    CUgraph turn = end_capture(stream);
    struct loop loop = new_loop(0);
    return CALL(GraphAddChildGraphNode, &(CUgraphNode){0}, loop.body, NULL, 0, turn) ==
               CUDA_SUCCESS &&
           CALL(GraphInstantiateWithFlags, &(CUgraphExec){0}, loop.graph, 0) == CUDA_SUCCESS;
}

#define BODY(expected, work)               \
    do {                                   \
        begin_capture(a);                  \
        work;                              \
        SAME(serves_as_body(a), expected); \
    } while (0)

TRIAL(what_a_body_may_hold)
{
    char *managed = managed_memory(PAGE), *pooled = pool_memory(new_pool(0), PAGE, a);
    CUmemoryPool pool = new_pool(0);
    CUDA_MEMCPY3D box = box_of(y, x, 7, 3, 2);
    box.srcPitch = 13;
    MUST(MemHostRegister, pageable + PAGE, PAGE, 0);
    BODY(true, fill(x, 1, 64, a));
    BODY(true, fill(pinned, 1, 64, a));
    BODY(true, copy(y, pooled, 64, a));
    BODY(true, copy(pinned, x, 64, a));
    BODY(true, copy(x, pageable + PAGE, 64, a));
    BODY(true, copy(pinned, pinned + 64, 64, a));
    BODY(true, copy(x, managed, 64, a));
    BODY(true, MUST(Memcpy3DAsync, &box, a));
    BODY(false, copy(x, pageable, 64, a));
    BODY(false, pool_memory(pool, 64, a));

    CUDA_ARRAY3D_DESCRIPTOR shape = {4, 4, 0, CU_AD_FORMAT_FLOAT, 1, 0};
    box = box_of(NULL, x, 16, 4, 1);
    box.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    MUST(Array3DCreate, &box.dstArray, &shape);
    BODY(false, MUST(Memcpy3DAsync, &box, a));

    MUST(CtxPushCurrent, second_context());
    CUstream foreign = new_stream();
    begin_capture(foreign);
    LAUNCH(ADD, pinned, 1, foreign);
    MUST(CtxPopCurrent, NULL);
    SAME(serves_as_body(foreign), false);
}
