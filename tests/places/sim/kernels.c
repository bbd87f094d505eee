/* Priorities, stalls and timed events. Every figure here is simulated. */
#include "tests/places/sim/node.h"

TestSuite(kernels, .init = open_one_gpu, .fini = close_node);

static CUstream stream_with_priority(int priority)
{
    CUstream stream = NULL;
    MUST(StreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, priority);
    return stream;
}

static void expect_end(CUstream stream, double time)
{
    MUST(StreamSynchronize, stream);
    cr_assert_float_eq(now(), time, 1e-3, "ended at %g s, not %g", now(), time);
}

Test(kernels, go_in_order_of_priority)
{
    int lowest = 1, highest = 1;
    MUST(CtxGetStreamPriorityRange, &lowest, &highest);
    cr_assert(lowest == 0 && highest < -1);
    CUstream plain = new_stream(), keen = stream_with_priority(-1);
    CUstream urgent = stream_with_priority(highest), beyond = stream_with_priority(highest - 9);
    occupy(plain, 1);
    occupy(keen, 2);
    occupy(urgent, 4);
    occupy(beyond, 8);
    expect_end(urgent, 8);
    expect_end(beyond, 12);
    expect_end(keen, 14);
    expect_end(plain, 15);
}

Test(kernels, stand_still_through_a_stall_that_comes_once)
{
    CUstream running = new_stream(), next = new_stream();
    occupy(running, 2);
    HOOK(node, pass_time)(1);
    sim_stall_device(node, 0, 10);
    occupy(next, 2);
    expect_end(running, 13);
    expect_end(next, 14);
    occupy(next, 1);
    expect_end(next, 15);
}

static CUevent stamped(CUstream stream)
{
    CUevent event = NULL;
    MUST(EventCreate, &event, CU_EVENT_DEFAULT);
    MUST(EventRecord, event, stream);
    return event;
}

Test(kernels, are_timed_by_the_last_records_of_two_events)
{
    CUstream stream = new_stream();
    occupy(stream, 5);
    CUevent start = stamped(stream), end = stamped(stream);
    occupy(stream, 0.25);
    MUST(EventRecord, end, stream);
    MUST(EventDestroy, stamped(stream));
    occupy(stream, 7);
    float milliseconds = 0;
    GIVES(CUDA_ERROR_NOT_READY, EventElapsedTime, &milliseconds, start, end);
    MUST(StreamSynchronize, stream);
    MUST(EventElapsedTime, &milliseconds, start, end);
    cr_assert_float_eq(milliseconds, 250, 0.1);
    expect_silence();
}

Test(kernels, are_not_timed_by_an_event_without_timing)
{
    CUevent start = stamped(NULL), end = recorded(NULL);
    MUST(StreamSynchronize, NULL);
    float milliseconds;
    GIVES(CUDA_ERROR_INVALID_HANDLE, EventElapsedTime, &milliseconds, start, end);
    FOUND("bad event", "without timing");
}
