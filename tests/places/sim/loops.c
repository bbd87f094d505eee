/* Conditional `while` nodes. */
#include "tests/places/sim/graph_kit.h"
#include "tests/places/sim/node.h"

#include <malloc.h>

static CUstream a;
static CUgraph graph;

struct gate {
    CUgraphConditionalHandle handle;
    int turns, left;
};

static void furnish(void)
{
    a = new_stream();
    graph = new_graph();
}

static void set_up(void)
{
    open_node("h100x8", 5);
    furnish();
}

TestSuite(loops, .init = set_up, .fini = close_node);

static void open_gate(void *argument)
{
    struct gate *gate = argument;
    gate->left = gate->turns;
    HOOK(node, set_conditional)(gate->handle, gate->left > 0);
}

static void count_down(void *argument)
{
    struct gate *gate = argument;
    HOOK(node, set_conditional)(gate->handle, --gate->left > 0);
}

/* A gate and then a loop. Returns the loop's body. */
static CUgraph add_gated(CUgraph parent, struct gate *gate, bool ordered, CUgraphNode *loop)
{
    MUST(GraphConditionalHandleCreate, &gate->handle, parent, context_of(0), 0,
         CU_GRAPH_COND_ASSIGN_DEFAULT);
    capture_into(parent, a);
    call_twin(a, open_gate, gate);
    CUgraphNode opener = last_node(a);
    end_capture(a);
    return add_loop(parent, gate->handle, ordered ? opener : NULL, loop);
}

/* The body is a child node, whose two branches each add one to `runs`. */
static CUgraphExec counted_loop(struct gate *gate, int *runs, int *after)
{
    CUgraphNode loop, child;
    CUgraph body = add_gated(graph, gate, true, &loop);
    begin_capture(a);
    cr_assert_eq(launch(a, 1e-3, runs), CUDA_SUCCESS);
    depend_on(a, NULL, 0);
    cr_assert_eq(launch(a, 1e-3, runs), CUDA_SUCCESS);
    call_twin(a, count_down, gate);
    MUST(GraphAddChildGraphNode, &child, body, NULL, 0, end_capture(a));
    MUST(StreamBeginCaptureToGraph, a, graph, &loop, NULL, 1, RELAXED);
    cr_assert_eq(launch(a, 0, after), CUDA_SUCCESS);
    return instantiated(end_capture(a));
}

Test(loops, a_body_runs_as_often_as_its_twins_say_in_constant_memory)
{
    struct gate gate = {0};
    int runs = 0, after = 0;
    CUgraphExec executable = counted_loop(&gate, &runs, &after);
    run_graph(executable, a);
    cr_assert(runs == 0 && after == 1);
    gate.turns = 100000;
    MUST(GraphLaunch, executable, a);
    size_t heap = mallinfo2().uordblks;
    while (runs < gate.turns)
        HOOK(node, pass_time)(now() + 1);
    cr_assert_leq(mallinfo2().uordblks, heap);
    cr_assert_eq(after, 1);
    MUST(StreamSynchronize, a);
    cr_assert(runs == 2 * gate.turns && after == 2);
    expect_silence();
}

Test(loops, they_nest)
{
    struct gate outer = {.turns = 3}, inner = {.turns = 4};
    int runs = 0;
    CUgraphNode loop;
    CUgraph body = add_gated(graph, &outer, true, &loop);
    capture_into(add_gated(body, &inner, true, &loop), a);
    cr_assert_eq(launch(a, 0, &runs), CUDA_SUCCESS);
    call_twin(a, count_down, &inner);
    end_capture(a);
    capture_into(body, a);
    call_twin(a, count_down, &outer);
    end_capture(a);
    run_graph(instantiated(graph), a);
    cr_assert_eq(runs, 12);
    expect_silence();
}

Test(loops, a_body_races_with_what_is_beside_its_loop)
{
    for (int ordered = 1; ordered >= 0; ordered--) {
        struct gate gate = {.turns = 2};
        CUgraphNode loop;
        set_up();
        char *x = device_memory(64);
        capture_into(add_gated(graph, &gate, true, &loop), a);
        writes(a, x, 64);
        call_twin(a, count_down, &gate);
        end_capture(a);
        MUST(StreamBeginCaptureToGraph, a, graph, &loop, NULL, (size_t)ordered, RELAXED);
        reads(a, x, 64);
        run_graph(finish(a), a);
        if (ordered)
            expect_silence();
    }
    FOUND("race", "\"writer\"", "\"reader\"");
}

Test(loops, a_gate_needs_an_edge_to_its_loop)
{
    struct gate gate = {0};
    CUgraphNode loop;
    add_gated(graph, &gate, false, &loop);
    run_graph(instantiated(graph), a);
    FOUND("race", "condition");
}

Test(loops, a_condition_must_be_set_and_from_within)
{
    CUgraphConditionalHandle handle;
    CUgraphNode loop;
    CUgraphExec executable;
    MUST(GraphConditionalHandleCreate, &handle, graph, context_of(0), 1, 0);
    GIVES(CUDA_ERROR_INVALID_VALUE, GraphInstantiateWithFlags, &executable, graph, 0);
    add_loop(graph, handle, NULL, &loop);
    run_graph(instantiated(graph), a);
    FOUND("no default");
    set_up();
    call_twin(a, open_gate, &(struct gate){.handle = handle});
    MUST(StreamSynchronize, a);
    FOUND("outside its graph");
}

Test(loops, a_body_holds_one_context_and_no_allocation)
{
    struct gate gate = {0};
    CUgraphNode loop, child;
    CUgraph body = add_gated(graph, &gate, true, &loop);
    GIVES(CUDA_ERROR_NOT_SUPPORTED, GraphAddChildGraphNode, &child, new_graph(), NULL, 0, graph);
    switch_to(1);
    CUstream far = new_stream();
    begin_capture(far);
    occupy(far, 0);
    GIVES(CUDA_ERROR_INVALID_VALUE, GraphAddChildGraphNode, &child, body, NULL, 0,
          end_capture(far));
    CUdeviceptr memory;
    capture_into(body, a);
    GIVES(CUDA_ERROR_INVALID_VALUE, MemAllocFromPoolAsync, &memory, 64, new_pool(0), a);
    end_in_failure(a, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    expect_silence();
    GIVES(CUDA_ERROR_INVALID_VALUE, GraphDestroy, graph);
    FOUND("lost its body");
}

Test(loops, a_fault_ends_one)
{
    struct gate gate = {.turns = 1000000000};
    int runs = 0, after = 0;
    MUST(GraphLaunch, counted_loop(&gate, &runs, &after), a);
    while (runs == 0)
        HOOK(node, pass_time)(now() + 1e-3);
    sim_fault_device(node, 0);
    GIVES(CUDA_ERROR_ILLEGAL_ADDRESS, StreamSynchronize, a);
    cr_assert_eq(after, 0);
    expect_silence();
}

Test(loops, one_takes_a_single_turn_when_only_time_is_kept)
{
    struct gate gate = {.turns = 9};
    int runs = 0, after = 0;
    open_node_with((struct sim_options){.preset = "h100x1", .timing_only = true});
    furnish();
    CUgraphExec executable = counted_loop(&gate, &runs, &after);
    double start = now();
    run_graph(executable, a);
    cr_assert_float_eq(now() - start, 2e-3, 0.1e-3);
    cr_assert(runs == 0 && after == 0);
    expect_silence();
}
