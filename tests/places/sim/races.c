/* Each wrong program is caught, and the right one beside it is not. */
#include "tests/places/sim/node.h"

static CUstream a, b;
static char *x;

static void set_up(void)
{
    open_one_gpu();
    a = new_stream();
    b = new_stream();
    x = managed_memory(4096);
}

TestSuite(races, .init = set_up, .fini = close_node);

Test(races, a_read_must_wait_for_the_write)
{
    writes(a, x, 64);
    order(a, b);
    reads(b, x, 64);
    expect_silence();
    writes(a, x + 64, 64);
    reads(b, x + 127, 8);
    FOUND("race", "\"writer\" (stream 0, device 0) writes 64 bytes", "\"reader\" (stream 1");
}

Test(races, a_write_must_wait_for_every_reader)
{
    CUstream c = new_stream();
    reads(a, x, 64);
    reads(b, x, 64);
    expect_silence();
    order(b, c);
    writes(c, x, 64);
    FOUND("race", "\"reader\" (stream 0");
}

Test(races, work_that_finished_by_luck_still_races)
{
    writes(a, x, 64);
    cr_assert(HOOK(node, pass_time)(1) && now() < 1);
    writes(b, x, 64);
    FOUND("race");
}

Test(races, what_the_host_has_seen_orders_all_later_work)
{
    writes(a, x, 64);
    CUevent event = recorded(a);
    while (CALL(EventQuery, event) == CUDA_ERROR_NOT_READY)
        continue;
    writes(b, x, 64);
    MUST(StreamSynchronize, b);
    writes(a, x, 64);
    MUST(EventSynchronize, recorded(a));
    writes(b, x, 64);
    expect_silence();
    GIVES(CUDA_ERROR_NOT_READY, EventQuery, recorded(b));
    writes(a, x, 64);
    FOUND("race");
}

Test(races, an_event_orders_only_what_came_before_its_record)
{
    CUevent event = new_event();
    MUST(EventQuery, event);
    MUST(StreamWaitEvent, b, event, 0);
    writes(a, x, 64);
    MUST(EventRecord, event, a);
    reads(b, x, 64);
    FOUND("race");
}

static struct footprint tile(size_t row, size_t column)
{
    struct footprint bytes = footprint_linear(x + 64 * column + row, 32);
    footprint_add_axis(&bytes, 8, 64);
    return bytes;
}

Test(races, interleaved_tiles_are_told_apart_to_the_byte)
{
    touch(a, tile(0, 0), true);
    touch(b, tile(32, 0), true);
    expect_silence();
    touch(b, tile(31, 7), false);
    FOUND("race");
}

Test(races, one_twin_or_owner_never_races_with_itself)
{
    struct footprint bytes = footprint_linear(x, 64);
    HOOK(node, twin_touches)(a, &bytes, false, 0);
    writes(a, x, 64);
    const char *owner = "update";
    host_touch(owner, x + 64, 64, false);
    host_touch(owner, x + 64, 64, true);
    expect_silence();
}

Test(races, the_host_must_see_a_kernel_finish)
{
    writes(a, x, 64);
    MUST(StreamSynchronize, a);
    host_touch("early", x, 64, false);
    writes(a, x + 64, 64);
    expect_silence();
    host_touch("late", x + 64, 64, false);
    FOUND("race", "\"writer\"", "\"late\" (host) reads");
}

Test(races, a_kernel_must_wait_until_the_host_is_done)
{
    const char *done = "done";
    host_touch(done, x, 64, true);
    HOOK(node, host_done)(done);
    host_touch("open", x + 64, 64, true);
    reads(a, x, 64);
    expect_silence();
    reads(a, x + 64, 64);
    FOUND("race", "\"open\" (host) writes");
}

Test(races, only_a_callers_calls_may_touch_only_what_it_was_entrusted_with)
{
    const char *lease = "lease";
    for (int flaw = 0; flaw < 2; flaw++) {
        open_one_gpu();
        char bytes[2] = {0};
        host_touch(lease, bytes, 1, true);
        host_touch("pending", bytes + 1, 1, true);
        HOOK(node, host_entrusts)(lease);
        HOOK(node, serve_caller)(true);
        host_touch("fill", bytes, 1, true);
        expect_silence();
        if (flaw == 0)
            host_touch("fill", bytes + 1, 1, true);
        HOOK(node, serve_caller)(false);
        if (flaw == 1)
            host_touch("fill", bytes, 1, true);
        FOUND("race", flaw ? "\"lease\"" : "\"pending\"");
    }
}

Test(races, two_owners_race_on_pageable_memory)
{
    char pageable[64] = {0};
    host_touch("first", pageable, 64, false);
    host_touch("second", pageable, 64, false);
    expect_silence();
    host_touch("third", pageable + 63, 1, true);
    FOUND("race", "\"third\"");
}

Test(races, copies_are_checked)
{
    char *pinned = pinned_memory(64);
    copy(pinned, x, 64, a);
    expect_silence();
    host_touch("result", pinned, 64, false);
    FOUND("race", "\"cuMemcpyAsync\"", "\"result\"");
}

Test(races, a_pageable_upload_frees_its_source_but_may_not_have_landed)
{
    char pageable[64] = {0};
    copy(x, pageable, 64, a);
    host_touch("refill", pageable, 64, true);
    expect_silence();
    reads(b, x, 64);
    FOUND("race", "\"cuMemcpyAsync\"");
}

Test(races, the_legacy_stream_is_a_barrier_for_blocking_streams_only)
{
    CUstream blocking;
    MUST(StreamCreate, &blocking, CU_STREAM_DEFAULT);
    writes(blocking, x, 64);
    writes(NULL, x, 64);
    writes(CU_STREAM_LEGACY, x, 64);
    writes(blocking, x, 64);
    order(NULL, a);
    writes(a, x, 64);
    expect_silence();
    writes(NULL, x, 64);
    FOUND("race");
}

Test(races, a_reused_handle_is_a_new_stream)
{
    writes(a, x, 64);
    MUST(StreamDestroy, a);
    cr_assert_eq(new_stream(), a);
    writes(a, x, 64);
    FOUND("race");
}
