/* Failures on demand. */
#include "tests/places/sim/node.h"

#include <math.h>

static void set_up(void)
{
    open_node("pciex4", 0);
}

TestSuite(faults, .init = set_up, .fini = close_node);

Test(faults, the_nth_call_fails_once_and_releases_are_not_counted)
{
    CUstream stream = new_stream();
    CUevent event = new_event();
    char *x = device_memory(8);
    MUST(CtxPushCurrent, context_of(0));
    sim_fail_call(node, 2);
    MUST(StreamSynchronize, stream);
    MUST(MemFree, address(x));
    MUST(EventDestroy, event);
    MUST(CtxPopCurrent, NULL);
    cr_assert(sim_failure_pending(node));
    GIVES(CUDA_ERROR_UNKNOWN, StreamSynchronize, stream);
    cr_assert_not(sim_failure_pending(node));
    MUST(StreamSynchronize, stream);

    sim_fail_call(node, 1);
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, EventCreate, &event, 0);
    sim_fail_call(node, 1);
    sim_fail_call(node, 0);
    new_event();
}

Test(faults, only_allocations_count_towards_a_failed_allocation)
{
    sim_fail_allocation(node, 6);
    CUstream stream = new_stream();
    occupy(stream, 0);
    recorded(stream);
    pool_memory(new_pool(0), 8, stream);
    pinned_memory(8);
    CUdeviceptr untouched = 7;
    GIVES(CUDA_ERROR_OUT_OF_MEMORY, MemAlloc, &untouched, 8);
    cr_assert_eq(untouched, 7);
    device_memory(8);
}

Test(faults, a_failed_launch_leaves_nothing_behind)
{
    CUstream stream = new_stream();
    struct footprint bytes = footprint_linear(managed_memory(8), 8);
    int runs = 0;
    HOOK(node, twin_touches)(stream, &bytes, true, 0);
    sim_fail_call(node, 1);
    cr_assert_eq(launch(stream, 0, &runs), CUDA_ERROR_UNKNOWN);
    occupy(stream, 0);
    host_touch("peek", bytes.base, 8, false);
    MUST(StreamSynchronize, stream);
    cr_assert_eq(runs, 0);
    expect_silence();
}

Test(faults, a_fault_is_sticky_and_teardown_still_works)
{
    open_one_gpu();
    CUstream stream = new_stream(), other = new_stream();
    CUmemoryPool pool = new_pool(0);
    char *x = pool_memory(pool, 8, other), *pinned = pinned_memory(8);
    int runs = 0;
    sim_fault_device(node, 0);
    launch(other, 100, &runs);
    copy(pinned, x, 8, other);
    launch(stream, 1, &runs);
    CUevent event = recorded(stream);

    const CUresult sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
    GIVES(sticky, EventSynchronize, event);
    GIVES(sticky, EventQuery, event);
    cr_assert_eq(launch(stream, 0, &runs), sticky);
    host_touch("cleanup", pinned, 8, true);
    GIVES(sticky, MemFreeAsync, address(x), stream);
    GIVES(sticky, MemFreeHost, pinned);
    GIVES(sticky, MemPoolDestroy, pool);
    GIVES(sticky, EventDestroy, event);
    GIVES(sticky, StreamDestroy, stream);
    GIVES(sticky, StreamDestroy, other);
    MUST(DevicePrimaryCtxRelease, 0);
    cr_assert(runs == 0 && now() < 3);
    cr_assert_eq(node->close(node), BERTH_OK, "%s", berth_last_error());
    node = NULL;
}

Test(faults, other_devices_are_released_and_keep_their_order)
{
    int before = 0, dropped = 0, after = 0;
    CUstream first = new_stream();
    launch(first, 5, &before);
    CUevent first_done = recorded(first);

    switch_to(1);
    sim_fault_device(node, 1);
    CUstream middle = new_stream();
    launch(middle, 1, &dropped);
    MUST(StreamWaitEvent, middle, first_done, 0);
    launch(middle, 100, &dropped);
    CUevent middle_done = recorded(middle);

    switch_to(2);
    CUstream last = new_stream();
    MUST(StreamWaitEvent, last, middle_done, 0);
    launch(last, 0, &after);
    MUST(StreamSynchronize, last);
    cr_assert(before == 1 && dropped == 0 && after == 1 && now() < 6);
    cr_assert_not(HOOK(node, pass_time)(INFINITY));
    expect_silence();
}
