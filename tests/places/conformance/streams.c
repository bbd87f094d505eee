/* Streams and events. */
#include "tests/places/conformance/kernels.h"

#define A_WHILE 500000000 /* nanoseconds, but on a GPU only until the trial lets go */

static void let_go(void)
{
    *(volatile char *)pinned = 1;
}

static CUevent timed_event(void)
{
    CUevent event = NULL;
    MUST(EventCreate, &event, CU_EVENT_DEFAULT);
    return event;
}

TRIAL(making_streams)
{
    CUstream stream = NULL;
    int lowest = 1, highest = 1;
    need_an_h100();
    MUST(CtxGetStreamPriorityRange, &lowest, &highest);
    SAME(lowest, 0);
    SAME(highest, -5);
    MUST(StreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, -100);
    MUST(StreamCreateWithPriority, &stream, CU_STREAM_DEFAULT, 100);
    MUST(StreamDestroy, stream);
    INVALID(StreamCreate, &stream, 1 << 20);
    FAILS(INVALID_HANDLE, StreamDestroy, NULL);
}

TRIAL(making_events)
{
    CUevent event;
    MUST(EventCreate, &event, CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING);
    INVALID(EventCreate, &event, 1 << 20);
    INVALID(EventCreate, &event, CU_EVENT_INTERPROCESS);
    FAILS(INVALID_HANDLE, EventDestroy, NULL);
    FAILS(INVALID_HANDLE, EventRecord, NULL, a);
    FAILS(INVALID_HANDLE, EventQuery, NULL);
    FAILS(INVALID_HANDLE, StreamWaitEvent, a, NULL, 0);
    INVALID(StreamWaitEvent, a, recorded(b), 1 << 20);
}

TRIAL(an_unrecorded_event_is_complete_but_has_no_time)
{
    CUevent event = timed_event(), timed = timed_event(), untimed = recorded(a);
    MUST(EventQuery, event);
    MUST(EventSynchronize, event);
    MUST(StreamWaitEvent, a, event, 0);
    MUST(EventRecord, timed, a);
    MUST(StreamSynchronize, a);
    FAILS(INVALID_HANDLE, EventElapsedTime, &(float){0}, event, timed);
    FAILS(INVALID_HANDLE, EventElapsedTime, &(float){0}, untimed, timed);
}

TRIAL(a_wait_binds_to_the_record_before_it)
{
    CUevent start = timed_event(), event = timed_event();
    CUstream idle = new_stream();
    float milliseconds = 0;
    MUST(EventRecord, start, a);
    LAUNCH(HOLD, pinned, A_WHILE, a);
    MUST(EventRecord, event, a);
    FAILS(NOT_READY, EventQuery, event);
    FAILS(NOT_READY, EventElapsedTime, &milliseconds, start, event);
    MUST(StreamWaitEvent, b, event, 0);
    MUST(EventRecord, event, idle);
    MUST(EventSynchronize, event);
    MUST(EventRecord, event, b);
    FAILS(NOT_READY, EventQuery, event);
    let_go();
    MUST(EventSynchronize, event);
    MUST(EventElapsedTime, &milliseconds, start, event);
    SAME(milliseconds > 0, true);
}

TRIAL(the_legacy_stream_follows_only_blocking_ones)
{
    CUstream blocking = NULL;
    MUST(StreamCreate, &blocking, CU_STREAM_DEFAULT);
    LAUNCH(HOLD, pinned, A_WHILE, a);
    CUevent held = recorded(a);
    fill(x, 1, 64, CU_STREAM_LEGACY);
    MUST(StreamSynchronize, CU_STREAM_LEGACY);
    FAILS(NOT_READY, EventQuery, held);
    order(a, blocking);
    fill(x, 2, 64, blocking);
    fill(x, 3, 64, CU_STREAM_LEGACY);
    FAILS(NOT_READY, EventQuery, recorded(CU_STREAM_LEGACY));
    let_go();
    MUST(StreamSynchronize, CU_STREAM_LEGACY);
    SAME(byte_at(x), 3);
}

TRIAL(work_outlives_its_stream_and_event)
{
    LAUNCH(HOLD, pinned, A_WHILE, b);
    fill(x, 7, 64, b);
    order(b, a);
    MUST(StreamDestroy, b);
    FAILS(NOT_READY, EventQuery, recorded(a));
    let_go();
    SAME(byte_at(x), 7);
}
