/* The checker on graphs: each wrong one is caught, and the right one beside it is not. */
#include "support/random.h"
#include "tests/places/sim/graph_kit.h"
#include "tests/places/sim/node.h"

static CUstream a, b;
static char *x;

static void set_up(void)
{
    open_node("h100x8", 0);
    a = new_stream();
    b = new_stream();
    x = device_memory(4096);
}

TestSuite(graph_races, .init = set_up, .fini = close_node);

enum {
    NODES = 24,
    CELLS = 6
};

struct plan {
    int cell[NODES];
    bool writes[NODES];
    bool edge[NODES][NODES]; /* to, from */
};

static bool conflict(const struct plan *plan, int i, int k)
{
    return plan->cell[i] == plan->cell[k] && (plan->writes[i] || plan->writes[k]);
}

static bool has_race(const struct plan *plan)
{
    uint32_t ancestors[NODES] = {0};
    for (int to = 0; to < NODES; to++) {
        for (int from = 0; from < to; from++)
            if (plan->edge[to][from])
                ancestors[to] |= ancestors[from] | 1U << from;
        for (int from = 0; from < to; from++)
            if (conflict(plan, to, from) && !(ancestors[to] >> from & 1))
                return true;
    }
    return false;
}

static bool race_is_found(const struct plan *plan)
{
    CUgraphNode nodes[NODES], after[NODES];
    set_up();
    begin_capture(a);
    for (int to = 0; to < NODES; to++) {
        size_t count = 0;
        for (int from = 0; from < to; from++)
            if (plan->edge[to][from])
                after[count++] = nodes[from];
        depend_on(a, after, count);
        touch(a, footprint_linear(x + 64 * (size_t)plan->cell[to], 64), plan->writes[to]);
        nodes[to] = last_node(a);
    }
    run_graph(finish(a), a);
    return sim_check(node) != BERTH_OK;
}

Test(graph_races, a_planted_missing_edge_is_found_unless_others_imply_it)
{
    int verdicts[2] = {0};
    for (uint64_t seed = 1; seed <= 10; seed++) {
        struct plan plan = {0};
        uint64_t state = seed;
        for (int to = 0; to < NODES; to++) {
            plan.cell[to] = (int)(random_next(&state) % CELLS);
            plan.writes[to] = random_next(&state) % 2;
            for (int from = 0; from < to; from++)
                plan.edge[to][from] = conflict(&plan, to, from) || random_next(&state) % 32 == 0;
        }
        cr_assert_not(race_is_found(&plan));
        for (int i = 0; i < NODES * NODES; i++) {
            bool *edge = &plan.edge[i / NODES][i % NODES];
            if (!*edge)
                continue;
            *edge = false;
            cr_assert_eq(race_is_found(&plan), has_race(&plan));
            verdicts[has_race(&plan)]++;
            *edge = true;
        }
    }
    cr_assert(verdicts[false] > 50 && verdicts[true] > 50);
}

Test(graph_races, copies_and_fills_are_nodes_like_others_and_teams_share)
{
    begin_capture(a);
    touch_in_team(a, footprint_linear(x, 64), true, 7);
    depend_on(a, NULL, 0);
    touch_in_team(a, footprint_linear(x, 64), true, 7);
    run_graph(finish(a), a);
    expect_silence();
    begin_capture(a);
    MUST(MemsetD8Async, address(x), 0, 64, a);
    depend_on(a, NULL, 0);
    copy(x + 128, x + 63, 8, a);
    run_graph(finish(a), a);
    FOUND("race", "\"cuMemsetD8Async\" (graph node, device 0)", "\"cuMemcpyAsync\"", "no edges");
}

Test(graph_races, launches_are_ordered_by_their_stream_and_their_executable_only)
{
    begin_capture(a);
    writes(a, x, 64);
    CUgraph graph = end_capture(a);
    CUgraphExec first = instantiated(graph), second = instantiated(graph);
    reads(a, x, 64);
    MUST(GraphLaunch, first, a);
    MUST(GraphLaunch, first, b);
    reads(b, x, 64);
    expect_silence();
    MUST(GraphLaunch, second, a);
    FOUND("race", "graph node");
}

Test(graph_races, the_host_must_see_a_launch_finish)
{
    char *pinned = pinned_memory(64);
    begin_capture(a);
    copy(pinned, x, 64, a);
    MUST(GraphLaunch, finish(a), a);
    expect_silence();
    host_touch("result", pinned, 64, false);
    FOUND("race", "\"result\"");
}

Test(graph_races, a_launch_on_freed_memory_is_found_and_does_not_run)
{
    int runs = 0;
    struct footprint bytes = footprint_linear(x, 64);
    begin_capture(a);
    HOOK(node, twin_touches)(a, &bytes, true, 0);
    cr_assert_eq(launch(a, 0, &runs), CUDA_SUCCESS);
    CUgraphExec executable = finish(a);
    run_graph(executable, a);
    MUST(MemFree, address(x));
    expect_silence();
    run_graph(executable, a);
    FOUND("use after free", "\"counter\"");
    cr_assert_eq(runs, 1);
}

Test(graph_races, memory_may_not_be_freed_under_a_launch)
{
    begin_capture(a);
    reads(a, x, 64);
    MUST(GraphLaunch, finish(a), a);
    MUST(MemFreeAsync, address(x), b);
    FOUND("freed too early", "\"reader\"");
}

Test(graph_races, a_node_reaches_what_its_own_device_does)
{
    switch_to(1);
    CUstream far = new_stream();
    char *y = device_memory(64);
    begin_capture(far);
    writes(far, y, 64);
    run_graph(finish(far), a);
    expect_silence();
    begin_capture(far);
    writes(far, x, 64);
    run_graph(finish(far), a);
    FOUND("unreachable without peer access", "graph node, device 1");
}

Test(graph_races, a_patch_brings_its_own_footprints)
{
    CUDA_KERNEL_NODE_PARAMS parameters;
    begin_capture(a);
    writes(a, x, 64);
    depend_on(a, NULL, 0);
    writes(a, x + 64, 64);
    CUgraphNode second = last_node(a);
    CUgraphExec executable = instantiated(end_capture(a));
    run_graph(executable, a);
    expect_silence();
    begin_capture(a);
    reads(a, x, 64);
    MUST(GraphKernelNodeGetParams, last_node(a), &parameters);
    end_capture(a);
    MUST(GraphExecKernelNodeSetParams, executable, second, &parameters);
    run_graph(executable, a);
    FOUND("race", "\"writer\"", "\"reader\"");
}

enum misuse {
    NONE,
    BESIDE_THE_ALLOCATION,
    BESIDE_THE_FREE,
    AFTER_THE_FREE,
    AFTER_THE_LAUNCH
};

static void use_an_allocation(enum misuse misuse)
{
    set_up();
    begin_capture(a);
    char *owned = pool_memory(new_pool(0), 64, a);
    CUgraphNode before[2] = {last_node(a)};
    depend_on(a, before, misuse != BESIDE_THE_ALLOCATION);
    writes(a, owned, 64);
    before[1] = last_node(a);
    depend_on(a, before, misuse == BESIDE_THE_FREE ? 1 : 2);
    MUST(MemFreeAsync, address(owned), a);
    GIVES(CUDA_ERROR_INVALID_VALUE, MemFreeAsync, address(x), a);
    if (misuse == AFTER_THE_FREE)
        reads(a, owned, 64);
    CUgraphExec executable = finish(a);
    MUST(GraphLaunch, executable, a);
    MUST(GraphLaunch, executable, b);
    if (misuse == AFTER_THE_LAUNCH)
        reads(b, owned, 64);
}

Test(graph_races, an_allocation_is_used_only_between_its_two_nodes)
{
    use_an_allocation(NONE);
    expect_silence();
    use_an_allocation(BESIDE_THE_ALLOCATION);
    FOUND("race", "cuMemAllocFromPoolAsync");
    use_an_allocation(BESIDE_THE_FREE);
    FOUND("race", "cuMemFreeAsync");
    use_an_allocation(AFTER_THE_FREE);
    FOUND("use after free");
    use_an_allocation(AFTER_THE_LAUNCH);
    FOUND("outside its lifetime");
}
