/* Communicators, groups and the twins of collectives. */
#include "places/nccl.h"
#include "places/sim/state.h"
#include "tests/places/sim/node.h"

#include <math.h>
#include <string.h>

#define NCCL(name, ...) (HOOK(node, nccl)->name(__VA_ARGS__))
#define SUCCEEDS(name, ...) cr_assert_eq(NCCL(name, __VA_ARGS__), 0)

enum {
    RANKS = 3
};

static const int devices[RANKS] = {2, 0, 1};
static void *communicators[RANKS];
static CUstream streams[RANKS];
static char runs[16]; /* the rank of each part that has run */

static void connect_with(uint64_t seed)
{
    open_node("pciex4", seed);
    memset(runs, 0, sizeof runs);
    SUCCEEDS(CommInitAll, communicators, RANKS, devices);
    for (int rank = 0; rank < RANKS; rank++) {
        switch_to(devices[rank]);
        streams[rank] = new_stream();
    }
}

static void set_up(void)
{
    connect_with(0);
}

TestSuite(collectives, .init = set_up, .fini = close_node);

static void note_run(void *digit)
{
    runs[strlen(runs)] = *(const char *)digit;
}

static CUresult try_part(int rank, void *communicator, const char *name)
{
    static char digits[] = "012";
    switch_to(devices[rank]);
    struct twin twin = {name, note_run, &digits[rank], 1, communicator};
    return HOOK(node, launch_twin)(streams[rank], &twin);
}

static void part(int rank, void *const *clique, const char *name)
{
    cr_assert_eq(try_part(rank, clique[rank], name), CUDA_SUCCESS);
}

/* Launches the parts of the ranks from `lowest` on, highest first. */
static void collective(int lowest)
{
    SUCCEEDS(GroupStart);
    for (int rank = RANKS - 1; rank >= lowest; rank--)
        part(rank, communicators, "sum");
    SUCCEEDS(GroupEnd);
}

static void finish_all(void)
{
    for (int rank = 0; rank < RANKS; rank++)
        MUST(StreamSynchronize, streams[rank]);
}

Test(collectives, parts_start_together_and_run_in_rank_order)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        connect_with(seed);
        occupy(streams[RANKS - 1], 10);
        collective(0);
        collective(0);
        MUST(StreamSynchronize, streams[seed % RANKS]);
        cr_assert_str_eq(runs, "012012");
        cr_assert(now() > 12 && (seed > 0 || now() < 12.001), "%g", now());
        expect_silence();
    }
}

Test(collectives, those_of_one_communicator_keep_their_order_across_streams)
{
    occupy(streams[RANKS - 1], 10);
    collective(0);
    for (int rank = 0; rank < RANKS; rank++) {
        switch_to(devices[rank]);
        streams[rank] = new_stream();
    }
    collective(0);
    finish_all();
    cr_assert(strcmp(runs, "012012") == 0 && now() > 10);
    expect_silence();
}

Test(collectives, one_thread_must_launch_all_ranks_in_one_group)
{
    part(0, communicators, "sum");
    expect_silence();
    part(1, communicators, "sum");
    FOUND("bad group", "\"sum\" for ranks 0 and 1");

    set_up();
    collective(2);
    SUCCEEDS(GroupStart);
    part(0, communicators, "sum");
    FOUND("bad group", "ranks 2 and 0");
}

Test(collectives, an_event_recorded_inside_the_group_misses_the_collective)
{
    collective(0);
    SUCCEEDS(GroupStart);
    recorded(streams[0]);
    expect_silence();
    collective(0);
    recorded(streams[0]);
    FOUND("bad group", "before the ncclGroupEnd");
}

Test(collectives, a_group_ends_only_once)
{
    collective(0);
    cr_assert_neq(NCCL(GroupEnd), 0);
    FOUND("bad group", "none open");
}

/* Rank 0 launches two collectives in the order opposite to that of the others. */
static void cross(void *const *first, void *const *second)
{
    SUCCEEDS(GroupStart);
    part(0, second, "gather");
    for (int rank = 0; rank < RANKS; rank++)
        part(rank, first, "sum");
    for (int rank = 1; rank < RANKS; rank++)
        part(rank, second, "gather");
    SUCCEEDS(GroupEnd);
    finish_all();
}

Test(collectives, different_orders_are_found)
{
    cross(communicators, communicators);
    FOUND("out of order", "sum", "gather");
    cr_assert_str_empty(runs);

    set_up();
    void *others[RANKS];
    SUCCEEDS(CommInitAll, others, RANKS, devices);
    cross(communicators, others);
    FOUND("deadlock", "cannot start");
}

Test(collectives, a_rank_that_never_comes_is_found_however_the_host_waits)
{
    collective(1);
    finish_all();
    FOUND("deadlock", "\"sum\" waits for rank 0 (device 2)", "never launched");
    cr_assert_str_empty(runs);

    set_up();
    collective(1);
    while (HOOK(node, pass_time)(INFINITY))
        continue;
    FOUND("deadlock");

    set_up();
    struct sim *sim = (struct sim *)node;
    sim->threaded = true;
    sim->stall_patience = 1e-3;
    collective(1);
    for (CUevent event = recorded(streams[1]); CALL(EventQuery, event) == CUDA_ERROR_NOT_READY;)
        continue;
    FOUND("deadlock");
}

static void abort_and_finish(int lowest)
{
    HOOK(node, pass_time)(now() + 100);
    for (int rank = lowest; rank < RANKS; rank++) {
        switch_to(devices[rank]);
        GIVES(CUDA_ERROR_NOT_READY, EventQuery, recorded(streams[rank]));
        SUCCEEDS(CommAbort, communicators[rank]);
        MUST(StreamSynchronize, streams[rank]);
    }
    cr_assert_str_empty(runs);
    expect_silence();
}

Test(collectives, aborting_releases_those_that_wait_for_a_missing_or_faulted_rank)
{
    collective(1);
    abort_and_finish(1);

    set_up();
    sim_fault_device(node, devices[0]);
    collective(0);
    GIVES(CUDA_ERROR_ILLEGAL_ADDRESS, StreamSynchronize, streams[0]);
    abort_and_finish(1);
}

Test(collectives, a_communicator_is_used_only_on_its_device_and_while_it_lives)
{
    cr_assert_eq(try_part(0, communicators[1], "sum"), CUDA_ERROR_INVALID_HANDLE);
    FOUND("wrong context", "communicator of device 0", "stream of device 2");

    set_up();
    SUCCEEDS(CommDestroy, communicators[0]);
    cr_assert_eq(try_part(0, communicators[0], "sum"), CUDA_ERROR_INVALID_HANDLE);
    FOUND("stale handle", "communicator");
    cr_assert_neq(NCCL(CommAbort, communicators[0]), 0);

    set_up();
    collective(1);
    SUCCEEDS(CommDestroy, communicators[1]);
    FOUND("freed too early", "ncclCommDestroy");

    set_up();
    cr_assert_neq(NCCL(CommInitAll, communicators, 2, (int[]){1, 1}), 0);
    FOUND("device 1 has two ranks");
}

static berth_status close_leaking(const char *leak)
{
    open_one_gpu();
    MUST(DevicePrimaryCtxRelease, 0);
    SUCCEEDS(CommInitAll, communicators, 1, (int[]){0});
    SUCCEEDS(GroupStart);
    if (!strstr(leak, "group"))
        SUCCEEDS(GroupEnd);
    if (!strstr(leak, "communicator"))
        SUCCEEDS(CommDestroy, communicators[0]);
    return verdict_at_close();
}

Test(collectives, leaks_are_reported)
{
    cr_assert_eq(close_leaking("nothing"), BERTH_OK, "%s", berth_last_error());
    expect_finding(close_leaking("group"), (const char *[]){"leak", "group", NULL});
    expect_finding(close_leaking("communicator"), (const char *[]){"leak", "communicator", NULL});
}
