/* The checker forgets as much as it can, and nothing that matters. */
#include "places/sim/state.h"
#include "support/bits.h"
#include "support/random.h"
#include "tests/places/sim/node.h"

#include <inttypes.h>

TestSuite(history, .init = open_one_gpu, .fini = close_node);

enum {
    STREAMS = 3,
    STEPS = 64
};

/* An oracle that forgets nothing. Sets of steps, and of a block's 64 bytes, are bit masks. */
struct oracle {
    uint64_t random;
    char *block;
    CUstream streams[STREAMS];
    CUevent event;
    uint64_t before_stream[STREAMS], before_event, before_host;
    uint64_t touched[STEPS], written[STEPS], team[STEPS];
    uint64_t teams; /* to draw from, besides none */
};

static uint64_t draw(struct oracle *oracle, uint64_t bound)
{
    return random_below(&oracle->random, bound);
}

static struct footprint draw_bytes(struct oracle *oracle, uint64_t *mask)
{
    uint64_t offset = 4 * draw(oracle, 9);
    uint64_t width = 4 << draw(oracle, 2);
    uint64_t rows = 1 + draw(oracle, 2);
    struct footprint bytes = footprint_linear(oracle->block + offset, width);
    footprint_add_axis(&bytes, rows, 16);
    for (uint64_t row = 0; row < rows; row++)
        *mask |= (BIT(width) - 1) << (offset + 16 * row);
    return bytes;
}

/* Makes an access on a stream or, past the last one, on the host. Returns whether it races. Most
 * that would are left out, so that a history builds up first. */
static bool access_at_random(struct oracle *oracle, unsigned step, uint64_t stream)
{
    uint64_t touched = 0;
    struct footprint bytes = draw_bytes(oracle, &touched);
    uint64_t written = draw(oracle, 3) == 0 ? touched : 0;
    uint64_t *before = stream < STREAMS ? &oracle->before_stream[stream] : &oracle->before_host;
    uint64_t team = draw(oracle, 1 + oracle->teams);
    uint64_t clashes = 0;
    EACH_BIT(other, ~(*before | oracle->before_host))
        if (!team || team != oracle->team[other])
            clashes |= (oracle->written[other] & touched) | (oracle->touched[other] & written);
    if (clashes && draw(oracle, 16) > 0)
        return false;

    oracle->touched[step] = touched;
    oracle->written[step] = written;
    oracle->team[step] = team;
    *before |= BIT(step);
    if (stream < STREAMS) {
        touch_in_team(oracle->streams[stream], bytes, written, team);
    } else {
        HOOK(node, host_touches)(oracle, "host", &bytes, written, team);
        HOOK(node, host_done)(oracle);
    }
    return clashes != 0;
}

static void order_at_random(struct oracle *oracle, uint64_t index)
{
    CUstream *stream = &oracle->streams[index];
    uint64_t *before = &oracle->before_stream[index];
    uint64_t choice = draw(oracle, 16);
    if (choice < 6) {
        MUST(EventRecord, oracle->event, *stream);
        oracle->before_event = *before;
    } else if (choice < 13) {
        MUST(StreamWaitEvent, *stream, oracle->event, 0);
        *before |= oracle->before_event;
    } else if (choice == 13) {
        MUST(EventSynchronize, oracle->event);
        oracle->before_host |= oracle->before_event;
    } else if (choice == 14) {
        MUST(StreamSynchronize, *stream);
        oracle->before_host |= *before;
    } else {
        MUST(StreamDestroy, *stream);
        *stream = new_stream();
        *before = 0;
    }
}

static bool program_races(uint64_t seed)
{
    open_node("h100x1", seed);
    struct oracle oracle = {
        .random = seed, .block = managed_memory(64), .event = new_event(), .teams = seed / 2 % 4};
    for (int i = 0; i < STREAMS; i++)
        oracle.streams[i] = new_stream();
    for (unsigned step = 0; step < STEPS; step++) {
        for (uint64_t calls = draw(&oracle, 1 + seed % 9); calls > 0; calls--)
            order_at_random(&oracle, draw(&oracle, STREAMS));
        bool races = access_at_random(&oracle, step, draw(&oracle, STREAMS + seed % 2));
        if (races != (sim_check(node) != BERTH_OK))
            cr_assert_fail("seed %" PRIu64 ", step %u: %s", seed, step,
                           races ? "a race was missed" : berth_last_error());
        if (races)
            return true;
    }
    return false;
}

Test(history, verdicts_match_an_oracle_on_random_programs)
{
    int racy = 0, programs = 4000;
    for (int seed = 0; seed < programs; seed++)
        racy += program_races((uint64_t)seed);
    cr_assert(racy > programs / 20 && racy < programs - programs / 20, "%d raced", racy);
}

static size_t size_of(const struct interval *tree) // NOLINT(misc-no-recursion)
{
    return tree ? 1 + size_of(tree->child[0]) + size_of(tree->child[1]) : 0;
}

static const struct sim *inside(void)
{
    return (const struct sim *)node;
}

Test(history, repeated_accesses_do_not_pile_up)
{
    CUstream streams[] = {new_stream(), new_stream()};
    char *x = device_memory(64), *y = device_memory(64);
    for (int i = 0; i < 20000; i++) {
        reads(streams[i % 2], x, 64);
        writes(streams[0], y, 64);
    }
    cr_assert_eq(size_of(inside()->reads), 2);
    cr_assert_eq(size_of(inside()->writes), 1);
    MUST(StreamSynchronize, streams[0]);
    cr_assert_eq(size_of(inside()->reads), 1);
    cr_assert_eq(size_of(inside()->writes), 0);
}

Test(history, a_teammate_does_not_hide_what_came_before_it)
{
    CUstream first = new_stream(), second = new_stream();
    struct footprint x = footprint_linear(device_memory(64), 64);
    touch_in_team(first, x, true, 1);
    touch_in_team(first, x, true, 2);
    touch_in_team(first, x, true, 2);
    touch_in_team(second, x, true, 2);
    FOUND("race");
}

Test(history, teams_do_not_pile_up)
{
    CUstream a = new_stream(), b = new_stream();
    struct footprint x = footprint_linear(device_memory(64), 64);
    for (uint64_t team = 1; team < 200; team++) {
        touch_in_team(a, x, true, team);
        touch_in_team(b, x, true, team);
        order(a, b);
        order(b, a);
    }
    expect_silence();
    cr_assert_eq(size_of(inside()->writes), 4);
}

Test(history, freed_blocks_and_spent_streams_do_not_pile_up)
{
    CUmemoryPool pool = new_pool(0);
    for (int i = 0; i < 5000; i++) {
        CUstream stream = new_stream();
        MUST(MemFreeAsync, address(pool_memory(pool, 8192, stream)), stream);
        MUST(StreamSynchronize, stream);
        MUST(StreamDestroy, stream);
    }
    cr_assert_lt(size_of(inside()->blocks), 1024);
    cr_assert_eq(inside()->stream_count, 1);
}
