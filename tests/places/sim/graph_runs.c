/* How launched graphs run: order, time, patches and trouble. */
#include "tests/places/sim/graph_kit.h"
#include "tests/places/sim/node.h"

static CUstream a, b;

static void open_with(uint64_t seed)
{
    open_node("h100x8", seed);
    a = new_stream();
    b = new_stream();
}

static void set_up(void)
{
    open_with(0);
}

TestSuite(graph_runs, .init = set_up, .fini = close_node);

static int ticks;

static void note_turn(void *turn)
{
    *(int *)turn = ticks++;
}

Test(graph_runs, seeds_give_every_order_that_the_edges_permit)
{
    unsigned places = 0;
    for (uint64_t seed = 1; seed <= 200; seed++) {
        int chain[3], loose;
        open_with(seed);
        begin_capture(a);
        for (int i = 0; i < 3; i++)
            call_twin(a, note_turn, &chain[i]);
        depend_on(a, NULL, 0);
        call_twin(a, note_turn, &loose);
        ticks = 0;
        run_graph(finish(a), a);
        cr_assert(ticks == 4 && chain[0] < chain[1] && chain[1] < chain[2]);
        places |= 1U << loose;
    }
    cr_assert_eq(places, 0xf);
}

static double time_of(CUgraphExec executable)
{
    double start = now();
    run_graph(executable, a);
    return now() - start;
}

Test(graph_runs, nodes_cost_less_than_launches)
{
    for (int chained = 0; chained < 2; chained++) {
        begin_capture(a);
        for (int i = 0; i < 1000; i++) {
            if (!chained)
                depend_on(a, NULL, 0);
            occupy(a, 0);
        }
        CUgraphExec executable = finish(a);
        cr_assert_float_eq(time_of(executable), chained ? 1.1e-3 : 0.19e-3, 15e-6);
        double start = now();
        MUST(GraphLaunch, executable, a);
        cr_assert_float_eq(now() - start, 5e-6, 1e-9);
        MUST(StreamSynchronize, a);
    }
}

static CUgraphExec on_two_devices(double seconds, int *runs)
{
    switch_to(1);
    CUstream far = new_stream();
    begin_capture(far);
    order(far, a);
    cr_assert_eq(launch(far, seconds, runs), CUDA_SUCCESS);
    switch_to(0);
    occupy(a, seconds);
    CUevent event = recorded(a);
    MUST(StreamWaitEvent, far, event, 0);
    cr_assert_eq(launch(a, 0, NULL), CUDA_SUCCESS);
    order(a, far);
    return finish(far);
}

Test(graph_runs, devices_work_side_by_side_but_launches_do_not)
{
    CUgraphExec executable = on_two_devices(1, NULL);
    cr_assert_float_eq(time_of(executable), 1, 1e-3);
    MUST(GraphLaunch, executable, b);
    MUST(GraphLaunch, executable, b);
    cr_assert_float_eq(time_of(executable), 3, 1e-3);
}

Test(graph_runs, a_node_keeps_its_green_context)
{
    CUdevResource whole, part;
    CUdevResourceDesc descriptor;
    CUgreenCtx green;
    CUstream narrow;
    unsigned groups = 1;
    MUST(DeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    MUST(DevSmResourceSplitByCount, &part, &groups, &whole, NULL, 0, 32);
    MUST(DevResourceGenerateDesc, &descriptor, &part, 1);
    MUST(GreenCtxCreate, &green, descriptor, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    MUST(GreenCtxStreamCreate, &narrow, green, CU_STREAM_NON_BLOCKING, 0);
    begin_capture(narrow);
    occupy(narrow, 1);
    CUgraphExec executable = finish(narrow);
    cr_assert_float_eq(time_of(executable), 132.0 / 32, 1e-3);
    MUST(StreamDestroy, narrow);
    MUST(GreenCtxDestroy, green);
    GIVES(CUDA_ERROR_CONTEXT_IS_DESTROYED, GraphLaunch, executable, a);
    FOUND("stale handle", "context");
}

Test(graph_runs, a_patch_reaches_later_launches_only)
{
    int old = 0, new = 0;
    CUDA_KERNEL_NODE_PARAMS parameters;
    begin_capture(a);
    cr_assert_eq(launch(a, 1, &old), CUDA_SUCCESS);
    CUgraphNode patched = last_node(a);
    CUgraph graph = end_capture(a);
    CUgraphExec executable = instantiated(graph);
    MUST(GraphLaunch, executable, a);
    MUST(GraphLaunch, executable, a);
    begin_capture(b);
    cr_assert_eq(launch(b, 1, &new), CUDA_SUCCESS);
    MUST(GraphKernelNodeGetParams, last_node(b), &parameters);
    CUgraph scratch = end_capture(b);
    MUST(GraphExecKernelNodeSetParams, executable, patched, &parameters);
    MUST(GraphDestroy, scratch);
    run_graph(executable, a);
    cr_assert(old == 2 && new == 1);
    run_graph(instantiated(graph), a);
    cr_assert_eq(old, 3);
    expect_silence();
    GIVES(CUDA_ERROR_INVALID_VALUE, GraphExecKernelNodeSetParams, executable, patched, &parameters);
    FOUND("stale handle", "node");
}

Test(graph_runs, thousands_of_nodes_run_a_hundred_times)
{
    enum {
        WIDTH = 50,
        DEPTH = 80,
        LAUNCHES = 100
    };
    int runs = 0;
    CUgraphNode rows[2][WIDTH];
    open_with(3);
    char *cells = device_memory((size_t)2 * WIDTH);
    begin_capture(a);
    for (size_t row = 0; row < DEPTH; row++) {
        for (size_t i = 0; i < WIDTH; i++) {
            size_t first = i - (i > 0), count = i + (i < WIDTH - 1) + 1 - first;
            struct footprint in = footprint_linear(cells + (row + 1) % 2 * WIDTH + first, count);
            struct footprint out = footprint_linear(cells + row % 2 * WIDTH + i, 1);
            depend_on(a, &rows[(row + 1) % 2][first], row > 0 ? count : 0);
            HOOK(node, twin_touches)(a, &in, false, 0);
            HOOK(node, twin_touches)(a, &out, true, 0);
            expect_result(SITE("Launch"), launch(a, 1e-6, &runs), CUDA_SUCCESS);
            rows[row % 2][i] = last_node(a);
        }
    }
    CUgraphExec executable = finish(a);
    for (int i = 0; i < LAUNCHES; i++)
        MUST(GraphLaunch, executable, i % 2 ? a : b);
    MUST(StreamSynchronize, a);
    cr_assert_eq(runs, WIDTH * DEPTH * LAUNCHES);
    expect_silence();
}

Test(graph_runs, a_fault_on_another_device_reaches_the_stream_of_the_launch)
{
    int runs = 0;
    CUgraphExec executable = on_two_devices(1, &runs);
    sim_fault_device(node, 1);
    MUST(GraphLaunch, executable, a);
    GIVES(CUDA_ERROR_ILLEGAL_ADDRESS, StreamSynchronize, a);
    GIVES(CUDA_ERROR_ILLEGAL_ADDRESS, GraphLaunch, executable, a);
    cr_assert_eq(runs, 0);
    MUST(GraphExecDestroy, executable);
    expect_silence();
}

Test(graph_runs, a_call_that_fails_on_demand_does_nothing)
{
    int runs = 0;
    begin_capture(a);
    sim_fail_call(node, 2);
    cr_assert_eq(launch(a, 0, &runs), CUDA_SUCCESS);
    cr_assert_eq(launch(a, 0, &runs), CUDA_ERROR_UNKNOWN);
    CUgraph graph = end_capture(a);
    CUgraphExec executable;
    sim_fail_allocation(node, 1);
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, GraphInstantiateWithFlags, &executable, graph, 0);
    executable = instantiated(graph);
    sim_fail_call(node, 1);
    GIVES(CUDA_ERROR_UNKNOWN, GraphLaunch, executable, a);
    run_graph(executable, a);
    cr_assert_eq(runs, 1);
    begin_capture(a);
    sim_fail_call(node, 1);
    end_in_failure(a, CUDA_ERROR_UNKNOWN);
}

Test(graph_runs, a_named_twin_breaks_captures_and_otherwise_runs)
{
    int runs = 0;
    sim_break_captures_of(node, "counter");
    begin_capture(a);
    call_twin(a, NULL, NULL);
    cr_assert_eq(launch(a, 0, &runs), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    end_in_failure(a, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    cr_assert_eq(launch(a, 0, &runs), CUDA_SUCCESS);
    sim_break_captures_of(node, NULL);
    begin_capture(a);
    cr_assert_eq(launch(a, 0, &runs), CUDA_SUCCESS);
    run_graph(finish(a), a);
    cr_assert_eq(runs, 2);
    expect_silence();
}
