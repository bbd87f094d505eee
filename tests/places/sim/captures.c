/* The rules of capture. These need no twin, so BERTH_DRIVER=cuda puts them to the real driver. */
#include "tests/places/sim/graph_kit.h"

#include <pthread.h>

static CUstream a, b;
static char *x;

static void set_up(void)
{
    open_chosen_driver();
    a = new_stream();
    b = new_stream();
    x = device_memory(256);
}

TestSuite(captures, .init = set_up, .fini = close_node);

static void fill(char *to, unsigned char value, CUstream stream)
{
    MUST(MemsetD8Async, address(to), value, 64, stream);
}

Test(captures, work_runs_only_when_its_graph_is_launched)
{
    char *seen = pinned_memory(128);
    seen[0] = seen[64] = 0;
    begin_capture(a);
    order(a, b);
    cr_assert_eq(capture_status(b), CU_STREAM_CAPTURE_STATUS_ACTIVE);
    fill(x, 1, a);
    fill(x + 64, 2, b);
    CUgraphNodeType type;
    MUST(GraphNodeGetType, last_node(b), &type);
    cr_assert_eq(type, CU_GRAPH_NODE_TYPE_MEMSET);
    order(b, a);
    copy(seen, x, 128, a);
    CUgraph graph = end_capture(a);
    cr_assert_eq(node_count(graph), 3);
    MUST(StreamSynchronize, b);
    CUgraphExec executable = instantiated(graph);
    MUST(GraphUpload, executable, a);
    MUST(StreamSynchronize, a);
    cr_assert(seen[0] == 0 && seen[64] == 0);
    run_graph(executable, b);
    cr_assert(seen[0] == 1 && seen[64] == 2);
    expect_silence();
}

Test(captures, explicit_nodes_and_children_mix_with_captured_ones)
{
    char *seen = pinned_memory(16);
    CUgraph child = new_graph(), graph = new_graph();
    CUgraphNode added, empty;
    CUDA_MEMCPY3D box = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                         .srcDevice = address(x),
                         .srcPitch = 16,
                         .srcHeight = 4,
                         .dstMemoryType = CU_MEMORYTYPE_HOST,
                         .dstHost = seen,
                         .dstPitch = 4,
                         .dstHeight = 2,
                         .WidthInBytes = 4,
                         .Height = 2,
                         .Depth = 2};
    MUST(GraphAddMemcpyNode, &added, child, NULL, 0, &box, context_of(0));
    capture_into(graph, a);
    fill(x, 3, a);
    CUgraphNode fills[2] = {last_node(a)};
    depend_on(a, NULL, 0);
    fill(x + 64, 4, a);
    fills[1] = last_node(a);
    MUST(GraphAddEmptyNode, &empty, graph, fills, 2);
    MUST(GraphAddChildGraphNode, &added, graph, &empty, 1, child);
    MUST(GraphDestroy, child);
    cr_assert_eq(end_capture(a), graph);
    run_graph(instantiated(graph), a);
    for (int i = 0; i < 16; i++)
        cr_assert_eq(seen[i], i < 8 ? 3 : 4);
    expect_silence();
}

Test(captures, a_fork_that_captured_nothing_need_not_rejoin)
{
    CUgraph graph = new_graph();
    CUgraphNode loose;
    capture_into(graph, a);
    order(a, b);
    MUST(GraphAddEmptyNode, &loose, graph, NULL, 0);
    depend_on(b, &loose, 1);
    cr_assert_eq(end_capture(a), graph);
    MUST(GraphDestroy, graph);
    expect_silence();
}

Test(captures, forks_must_rejoin_and_may_not_merge_or_look_outside)
{
    begin_capture(a);
    order(a, b);
    fill(x, 1, b);
    end_in_failure(a, CUDA_ERROR_STREAM_CAPTURE_UNJOINED);

    begin_capture(a);
    begin_capture(b);
    fill(x, 1, b);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_MERGE, StreamWaitEvent, a, recorded(b), 0);
    end_in_failure(a, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    end_in_failure(b, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);

    fill(x, 1, b);
    CUevent outside = recorded(b);
    begin_capture(a);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, StreamWaitEvent, a, outside, 0);
    end_in_failure(a, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    expect_silence();
}

Test(captures, the_host_may_not_wait_for_captured_work)
{
    begin_capture(a);
    GIVES(CUDA_ERROR_ILLEGAL_STATE, StreamBeginCapture, a, RELAXED);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, StreamSynchronize, a);
    cr_assert_eq(capture_status(a), CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, MemsetD8Async, address(x), 0, 64, a);
    end_in_failure(a, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    end_in_failure(a, CUDA_ERROR_ILLEGAL_STATE);

    begin_capture(a);
    fill(x, 1, a);
    CUevent event = recorded(a);
    GIVES(CUDA_ERROR_CAPTURED_EVENT, EventQuery, event);
    end_in_failure(a, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    MUST(EventRecord, event, a);
    MUST(EventSynchronize, event);
    expect_silence();
}

Test(captures, a_blocking_stream_bars_the_legacy_one)
{
    CUstream blocking;
    CUstreamCaptureStatus status;
    MUST(StreamCreate, &blocking, CU_STREAM_DEFAULT);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, StreamBeginCapture, CU_STREAM_LEGACY, RELAXED);
    begin_capture(a);
    fill(x, 1, CU_STREAM_LEGACY);
    end_capture(a);
    begin_capture(blocking);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, StreamIsCapturing, CU_STREAM_LEGACY, &status);
    cr_assert_eq(capture_status(blocking), CU_STREAM_CAPTURE_STATUS_ACTIVE);
    GIVES(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, MemsetD8Async, address(x), 0, 64, CU_STREAM_LEGACY);
    end_in_failure(blocking, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

struct attempt {
    CUstreamCaptureMode mode;
    CUresult (*call)(void);
    CUresult result;
};

static void *make_attempt(void *argument)
{
    struct attempt *attempt = argument;
    CUcontext popped;
    MUST(CtxPushCurrent, context_of(0));
    MUST(ThreadExchangeStreamCaptureMode, &attempt->mode);
    cr_assert_eq(attempt->mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
    attempt->result = attempt->call();
    MUST(ThreadExchangeStreamCaptureMode, &attempt->mode);
    MUST(CtxPopCurrent, &popped);
    return NULL;
}

static CUresult try_call(CUresult (*call)(void), int mode, bool on_another_thread)
{
    struct attempt attempt = {(CUstreamCaptureMode)mode, call, CUDA_ERROR_UNKNOWN};
    pthread_t thread;
    if (!on_another_thread) {
        make_attempt(&attempt);
    } else {
        cr_assert_eq(pthread_create(&thread, NULL, make_attempt, &attempt), 0);
        pthread_join(thread, NULL);
    }
    return attempt.result;
}

static CUresult allocate(void)
{
    CUdeviceptr memory;
    return CALL(MemAlloc, &memory, 64);
}

static CUresult synchronize_another(void)
{
    return CALL(StreamSynchronize, b);
}

Test(captures, the_two_modes_decide_whether_an_unsafe_call_is_forbidden)
{
    /* By thread (the capturing one first), then the capture's mode, then the caller's. */
    static const bool forbidden[2][3][3] = {{{1, 1, 0}, {1, 1, 0}, {0}}, {{1, 0, 0}, {0}, {0}}};
    for (int i = 0; i < 36; i++) {
        int elsewhere = i / 9 % 2, begun = i / 3 % 3, mode = i % 3;
        MUST(StreamBeginCapture, a, (CUstreamCaptureMode)begun);
        CUresult result = try_call(i < 18 ? allocate : synchronize_another, mode, elsewhere);
        if (forbidden[elsewhere][begun][mode]) {
            cr_assert_eq(result, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "case %d: %d", i, result);
            end_in_failure(a, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        } else {
            cr_assert_eq(result, CUDA_SUCCESS, "case %d: %d", i, result);
            end_capture(a);
        }
    }
}

static CUresult end_the_capture(void)
{
    CUgraph graph;
    return CALL(StreamEndCapture, a, &graph);
}

Test(captures, only_a_relaxed_one_may_end_on_another_thread)
{
    begin_capture(a);
    cr_assert_eq(try_call(end_the_capture, RELAXED, true), CUDA_SUCCESS);
    MUST(StreamBeginCapture, a, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
    cr_assert_eq(try_call(end_the_capture, RELAXED, true), CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    cr_assert_neq(end_the_capture(), CUDA_SUCCESS);
}

Test(captures, a_graph_owns_its_allocations)
{
    CUmemoryPool pool = new_pool(0);
    char *seen = pinned_memory(64);
    begin_capture(a);
    char *owned = pool_memory(pool, 64, a);
    fill(owned, 5, a);
    CUgraph graph = end_capture(a);
    CUgraphExec executable = instantiated(graph), second;
    cr_assert_neq(CALL(GraphInstantiateWithFlags, &second, graph, 0), CUDA_SUCCESS);
    MUST(MemPoolDestroy, pool);
    for (int i = 0; i < 2; i++) {
        *seen = 0;
        MUST(GraphLaunch, executable, a);
        GIVES(CUDA_ERROR_INVALID_VALUE, GraphLaunch, executable, a);
        copy(seen, owned, 64, a);
        MUST(MemFreeAsync, address(owned), a);
        MUST(StreamSynchronize, a);
        cr_assert_eq(*seen, 5);
    }
    expect_silence();
}
