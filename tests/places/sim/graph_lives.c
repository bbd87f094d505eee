/* How long graphs, executables and what they own last. */
#include "tests/places/sim/graph_kit.h"
#include "tests/places/sim/node.h"

static CUstream a;
static int destroyed;

static void set_up(void)
{
    open_one_gpu();
    a = new_stream();
}

TestSuite(graph_lives, .init = set_up, .fini = close_node);

static void count_destruction(void *count)
{
    ++*(int *)count;
}

static CUuserObject new_object(CUhostFn destructor)
{
    CUuserObject object = NULL;
    MUST(UserObjectCreate, &object, &destroyed, destructor, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    return object;
}

static berth_status verdict_without_the_stream(void)
{
    MUST(StreamDestroy, a);
    MUST(DevicePrimaryCtxRelease, 0);
    return verdict_at_close();
}

static void expect_leak(const char *what)
{
    expect_finding(verdict_without_the_stream(), (const char *[]){"leak", what, NULL});
    set_up();
}

Test(graph_lives, a_user_object_outlasts_the_graph_its_executables_and_their_launches)
{
    int runs = 0;
    begin_capture(a);
    cr_assert_eq(launch(a, 1, &runs), CUDA_SUCCESS);
    CUgraph child = end_capture(a), graph = new_graph();
    CUgraphNode added;
    MUST(GraphRetainUserObject, child, new_object(count_destruction), 1, CU_GRAPH_USER_OBJECT_MOVE);
    MUST(GraphAddChildGraphNode, &added, graph, NULL, 0, child);
    MUST(GraphDestroy, child);
    CUgraphExec executable = instantiated(graph);
    MUST(GraphDestroy, graph);
    MUST(GraphLaunch, executable, a);
    MUST(GraphLaunch, executable, a);
    MUST(GraphExecDestroy, executable);
    cr_assert(destroyed == 0 && runs == 0);
    MUST(StreamSynchronize, a);
    cr_assert(destroyed == 1 && runs == 2);
    cr_assert_eq(verdict_without_the_stream(), BERTH_OK, "%s", berth_last_error());
}

static void call_the_driver(void *unused)
{
    (void)unused;
    new_graph();
}

Test(graph_lives, a_destructor_may_not_call_the_driver)
{
    MUST(UserObjectRelease, new_object(call_the_driver), 1);
    FOUND("destructor");
}

Test(graph_lives, whatever_is_left_is_a_leak)
{
    new_graph();
    expect_leak("a graph");
    begin_capture(a);
    finish(a);
    expect_leak("an executable");
    begin_capture(a);
    expect_leak("a capture");
    new_object(count_destruction);
    expect_leak("a user object");
    begin_capture(a);
    expect_finding(verdict_at_close(), (const char *[]){"leak", "never ended", NULL});
}

static size_t free_memory(void)
{
    size_t bytes = 0;
    MUST(MemGetInfo, &bytes, NULL);
    return bytes;
}

Test(graph_lives, an_allocation_lasts_until_it_is_freed_and_its_graphs_are_gone)
{
    size_t at_first = free_memory();
    for (int freed = 1; freed >= 0; freed--) {
        CUmemoryPool pool = new_pool(0);
        CUgraphExec executable;
        begin_capture(a);
        char *owned = pool_memory(pool, GIB, a);
        MUST(MemPoolDestroy, pool);
        CUgraph graph = end_capture(a);
        MUST(GraphInstantiateWithFlags, &executable, graph,
             CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
        MUST(GraphLaunch, executable, a);
        MUST(GraphLaunch, executable, a);
        MUST(GraphDestroy, graph);
        MUST(GraphExecDestroy, executable);
        writes(a, owned, 64);
        if (freed)
            MUST(MemFreeAsync, address(owned), a);
        MUST(StreamSynchronize, a);
        cr_assert_eq(at_first - free_memory(), freed ? 0 : GIB);
        expect_silence();
    }
    expect_leak("pool memory");
}

Test(graph_lives, a_capture_that_fails_destroys_the_callers_graph)
{
    CUgraph graph = new_graph();
    capture_into(graph, a);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, StreamSynchronize, a);
    end_in_failure(a, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    expect_silence();
    GIVES(CUDA_ERROR_INVALID_VALUE, GraphDestroy, graph);
    FOUND("stale handle", "cuGraphDestroy");
}

Test(graph_lives, a_graph_is_busy_until_its_capture_ends)
{
    CUgraph graph = new_graph();
    CUgraphExec executable;
    capture_into(graph, a);
    GIVES(CUDA_ERROR_ILLEGAL_STATE, GraphInstantiateWithFlags, &executable, graph, 0);
    GIVES(CUDA_ERROR_ILLEGAL_STATE, GraphDestroy, graph);
    FOUND("has not ended");
}

Test(graph_lives, dependencies_are_of_the_same_graph)
{
    CUgraphNode first, second;
    MUST(GraphAddEmptyNode, &first, new_graph(), NULL, 0);
    GIVES(CUDA_ERROR_INVALID_VALUE, GraphAddEmptyNode, &second, new_graph(), &first, 1);
    FOUND("another graph's");
}
