/* The rules of capture within one thread. */
#include "tests/places/conformance/kernels.h"

#define ENDS_IN(error, stream) \
    FAILS(STREAM_CAPTURE_##error, StreamEndCapture, stream, &(CUgraph){0})

/* Makes one call in a capture of `a`, which then ends as given. */
#define CAPTURING(ending, call)                            \
    do {                                                   \
        begin_capture(a);                                  \
        call;                                              \
        GIVES(ending, StreamEndCapture, a, &(CUgraph){0}); \
    } while (0)

static const CUresult WHOLE = CUDA_SUCCESS, BROKEN = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;

TRIAL(work_runs_only_when_its_graph_is_launched)
{
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    begin_capture(a);
    order(a, b);
    SAME(capture_status(b), CU_STREAM_CAPTURE_STATUS_ACTIVE);
    fill(x, 1, 64, a);
    fill(x + 64, 2, 64, b);
    MUST(GraphNodeGetType, last_node(b), &type);
    SAME(type, CU_GRAPH_NODE_TYPE_MEMSET);
    order(b, a);
    LAUNCH(ADD, x, 4, a);
    copy(pinned, x, 128, a);
    CUgraph graph = end_capture(a);
    SAME(node_count(graph), 4);
    MUST(StreamSynchronize, b);
    CUgraphExec executable = instantiated(graph);
    MUST(GraphUpload, executable, a);
    MUST(StreamSynchronize, a);
    SAME(pinned[0] || pinned[64], false);
    run_graph(executable, b);
    SAME(pinned[0], 5);
    SAME(pinned[64], 2);
}

TRIAL(beginning_and_ending)
{
    CUgraph graph = NULL;
    FAILS(ILLEGAL_STATE, StreamEndCapture, a, &graph);
    FAILS(ILLEGAL_STATE, StreamUpdateCaptureDependencies, a, NULL, NULL, 0, 0);
    INVALID(StreamBeginCapture, a, (CUstreamCaptureMode)7);
    FAILS(STREAM_CAPTURE_UNSUPPORTED, StreamBeginCapture, CU_STREAM_LEGACY, RELAXED);
    FAILS(STREAM_CAPTURE_UNSUPPORTED, StreamBeginCapture, NULL, RELAXED);
    if (TOLERATES(StreamBeginCapture, CU_STREAM_PER_THREAD, RELAXED))
        end_capture(CU_STREAM_PER_THREAD);
    begin_capture(a);
    FAILS(ILLEGAL_STATE, StreamBeginCapture, a, RELAXED);
    INVALID(StreamUpdateCaptureDependencies, a, NULL, NULL, 0, 7);
    MUST(StreamEndCapture, a, &graph);

    begin_capture(a);
    order(a, b);
    ENDS_IN(UNMATCHED, b);
    ENDS_IN(INVALIDATED, a);
    SAME(capture_status(b), CU_STREAM_CAPTURE_STATUS_NONE);
}

TRIAL(a_fork_that_captured_nothing_need_not_rejoin)
{
    CUgraph graph = new_graph();
    CUgraphNode loose;
    capture_into(graph, a);
    order(a, b);
    MUST(GraphAddEmptyNode, &loose, graph, NULL, 0);
    depend_on(b, &loose, 1);
    SAME(end_capture(a), graph);
    MUST(GraphDestroy, graph);
}

TRIAL(forks_must_rejoin_and_may_not_merge_or_look_outside)
{
    begin_capture(a);
    order(a, b);
    fill(x, 1, 64, b);
    ENDS_IN(UNJOINED, a);

    begin_capture(a);
    begin_capture(b);
    fill(x, 1, 64, b);
    FAILS(STREAM_CAPTURE_MERGE, StreamWaitEvent, a, recorded(b), 0);
    ENDS_IN(INVALIDATED, a);
    ENDS_IN(INVALIDATED, b);

    fill(x, 1, 64, b);
    CUevent outside = recorded(b);
    MUST(EventSynchronize, outside);
    begin_capture(a);
    MUST(StreamWaitEvent, a, new_event(), 0);
    FAILS(STREAM_CAPTURE_ISOLATION, StreamWaitEvent, a, outside, 0);
    ENDS_IN(INVALIDATED, a);
}

TRIAL(an_invalidated_capture_takes_no_more)
{
    begin_capture(a);
    FAILS(STREAM_CAPTURE_UNSUPPORTED, StreamSynchronize, a);
    SAME(capture_status(a), CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    FAILS(STREAM_CAPTURE_INVALIDATED, MemsetD8Async, address(x), 0, 64, a);
    FAILS(STREAM_CAPTURE_INVALIDATED, EventRecord, new_event(), a);
    FAILS(STREAM_CAPTURE_INVALIDATED, StreamUpdateCaptureDependencies, a, NULL, NULL, 0, 0);
    ANSWERS(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, try_launch(ADD, x, 1, a));
    end_in_failure(a, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    end_in_failure(a, CUDA_ERROR_ILLEGAL_STATE);
}

TRIAL(a_captured_event_stands_for_no_work)
{
    CUevent event = NULL;
    MUST(EventCreate, &event, CU_EVENT_DEFAULT);
    CAPTURING(BROKEN, (MUST(EventRecord, event, a), FAILS(CAPTURED_EVENT, EventQuery, event)));
    CAPTURING(BROKEN,
              (MUST(EventRecord, event, a), FAILS(CAPTURED_EVENT, EventSynchronize, event)));
    CAPTURING(WHOLE, (MUST(EventRecord, event, a),
                      FAILS(CAPTURED_EVENT, EventElapsedTime, &(float){0}, event, event)));
    INVALID(EventQuery, event);
    INVALID(StreamWaitEvent, b, event, 0);
    MUST(EventRecord, event, a);
    MUST(EventSynchronize, event);
}

TRIAL(a_blocking_stream_bars_the_legacy_one)
{
    CUstream blocking = NULL;
    MUST(StreamCreate, &blocking, CU_STREAM_DEFAULT);
    begin_capture(a);
    fill(x, 1, 64, CU_STREAM_LEGACY);
    FAILS(STREAM_CAPTURE_IMPLICIT, StreamWaitEvent, CU_STREAM_LEGACY, recorded(a), 0);
    ENDS_IN(INVALIDATED, a);
    begin_capture(blocking);
    FAILS(STREAM_CAPTURE_IMPLICIT, StreamIsCapturing, CU_STREAM_LEGACY,
          &(CUstreamCaptureStatus){0});
    SAME(capture_status(blocking), CU_STREAM_CAPTURE_STATUS_ACTIVE);
    FAILS(STREAM_CAPTURE_IMPLICIT, MemsetD8Async, address(x), 0, 64, CU_STREAM_LEGACY);
    ENDS_IN(INVALIDATED, blocking);
}

TRIAL(what_can_be_captured)
{
    CUcontext own = context_of(0);
    CUdeviceptr managed = address(managed_memory(PAGE));
    CUDA_MEMCPY3D box = box_of(x, pinned, 16, 4, 2);
    begin_capture(b);
    fill(x, 1, 64, b);
    CUgraphExec executable = finish(b);
    CAPTURING(WHOLE, MUST(MemcpyAsync, address(x), address(pageable), 64, a));
    CAPTURING(WHOLE, MUST(MemcpyAsync, address(pageable), address(x), 64, a));
    CAPTURING(WHOLE, MUST(MemcpyAsync, address(pageable), address(pinned), 64, a));
    CAPTURING(WHOLE, MUST(MemcpyAsync, managed, address(x), 64, a));
    CAPTURING(WHOLE, MUST(MemcpyAsync, address(y), address(x), 0, a));
    CAPTURING(WHOLE, MUST(Memcpy3DAsync, &box, a));
    CAPTURING(BROKEN, FAILS(STREAM_CAPTURE_UNSUPPORTED, MemcpyPeerAsync, address(y), own,
                            address(x), own, 64, a));
    CAPTURING(WHOLE, MUST(MemsetD2D16Async, address(pinned), 6, 0, 1, 4, a));
    CAPTURING(BROKEN,
              FAILS(STREAM_CAPTURE_UNSUPPORTED, MemPrefetchAsync, managed, PAGE, DEVICE_0, 0, a));
    CAPTURING(BROKEN, FAILS(STREAM_CAPTURE_UNSUPPORTED, GraphLaunch, executable, a));
    CAPTURING(BROKEN, FAILS(STREAM_CAPTURE_UNSUPPORTED, GraphUpload, executable, a));
}

TRIAL(a_copy_between_contexts_in_a_capture)
{
    CUcontext other = second_context();
    MUST(CtxPushCurrent, other);
    CUdeviceptr z = address(device_memory(PAGE));
    MUST(CtxPopCurrent, NULL);
    CAPTURING(BROKEN, FAILS(STREAM_CAPTURE_UNSUPPORTED, MemcpyPeerAsync, z, other, address(x),
                            context_of(0), 64, a));
    CAPTURING(WHOLE, MUST(MemcpyAsync, z, address(x), 64, a));
}

TRIAL(a_capture_may_span_contexts)
{
    MUST(CtxPushCurrent, second_context());
    CUstream foreign = new_stream();
    CUevent done = new_event();
    MUST(CtxPopCurrent, NULL);
    begin_capture(a);
    LAUNCH(ADD, pinned, 1, a);
    order(a, foreign);
    MUST(CtxPushCurrent, second_context());
    LAUNCH(ADD, pinned, 2, foreign);
    MUST(EventRecord, done, foreign);
    MUST(CtxPopCurrent, NULL);
    MUST(StreamWaitEvent, a, done, 0);
    run_graph(finish(a), a);
    SAME(*pinned, 3);
}

TRIAL(a_captured_copy_reads_pageable_memory_at_each_launch)
{
    begin_capture(a);
    copy(x, pageable, 64, a);
    copy(pageable + 64, x, 64, a);
    CUgraphExec executable = finish(a);
    *pageable = 9;
    run_graph(executable, a);
    SAME(pageable[64], 9);
}

TRIAL(bad_arguments_in_a_capture)
{
    CUdeviceptr pooled = address(pool_memory(new_pool(0), 64, a));
    MUST(MemHostRegister, pageable, PAGE, 0);
    CAPTURING(WHOLE, INVALID(MemcpyAsync, address(x + 1), address(y), BYTES, a));
    CAPTURING(WHOLE, INVALID(MemcpyAsync, address(x), address(pageable), BYTES, a));
    CAPTURING(WHOLE, INVALID(MemsetD32Async, address(x + 1), 0, 4, a));
    CAPTURING(WHOLE, INVALID(MemFreeAsync, pooled, a));
}

TRIAL(a_graph_owns_its_allocations)
{
    CUmemoryPool pool = new_pool(0);
    begin_capture(a);
    char *owned = pool_memory(pool, 64, a);
    fill(owned, 5, 64, a);
    CUgraph graph = end_capture(a);
    CUgraphExec executable = instantiated(graph);
    FAILS(NOT_SUPPORTED, GraphInstantiateWithFlags, &(CUgraphExec){0}, graph, 0);
    FAILS(NOT_SUPPORTED, GraphAddChildGraphNode, &(CUgraphNode){0}, new_graph(), NULL, 0, graph);
    MUST(MemPoolDestroy, pool);
    for (int i = 0; i < 2; i++) {
        MUST(GraphLaunch, executable, a);
        INVALID(GraphLaunch, executable, a);
        SAME(byte_at(owned), 5);
        MUST(MemFreeAsync, address(owned), a);
    }
    MUST(StreamSynchronize, a);
}
