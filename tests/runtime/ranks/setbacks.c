/* One rank loses its device, its network, a driver call or an allocation. Every rank must come to
 * an end, with a status or the right result, and leak nothing. */
#include "tests/fixtures/heap_spy.h"
#include "tests/runtime/ranks/owned.h"

#include <berth/reduction.h>
#include <inttypes.h>

enum {
    RANKS = 3
};

/* Returns the first failure. A rank that meets one goes straight on to destroy its context. */
static berth_status pass_values_round(struct rig *rig, struct memory memory)
{
    berth_data *x, *total;
    berth_lease *lease;
    berth_data_desc desc = {"x", BERTH_SHAPE(uint32_t, memory.count), memory.words, .owner = 1};
    berth_status status = berth_data_define(rig->context, &desc, &x);
    desc = (berth_data_desc){"total", BERTH_SHAPE(uint32_t, WORDS), .owner = 2};
    status = status ? status : berth_data_define(rig->context, &desc, &total);
    status = status ? status : berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_UINT32);
    for (int rank = 0; rank < RANKS && !status; rank++)
        status = SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(x)), BERTH_ON_RANK(rank));
    for (int rank = 0; rank < RANKS && !status; rank++)
        status =
            SUBMIT_ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_reduce(total)), BERTH_ON_RANK(rank));
    status = status ? status : berth_data_gather(x, BERTH_EVERY_RANK);
    status = status ? status : berth_data_acquire(total, berth_place_host(), BERTH_READ, &lease);
    if (status)
        return status;
    EXPECT_EQ(*(uint32_t *)berth_lease_data(lease), RANKS * RANKS);
    status = berth_lease_release(lease);
    return status ? status : berth_context_wait(rig->context);
}

static berth_status run_to_the_end(struct rig *rig)
{
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS_IN(BULKY_BYTES), 0);
    berth_status status = pass_values_round(rig, memory);
    berth_status last = rig_stop(rig);
    EXPECT(!rig->context);
    if (status == BERTH_OK)
        EXPECT_MEMORY(rig, memory, RANKS);
    return status ? status : last;
}

RANKS_TEST(a_device_fault_on_one_rank_ends_the_work_of_all, ON_H100X1 | ON_H100X1_THREADED, RANKS)
{
    for (int culprit = 0; culprit < RANKS; culprit++) {
        rig_reset(rig, 1);
        RIG_START(rig, .window = 1 + (uint64_t)culprit);
        if (my_rank(rig) == culprit)
            EXPECT_OK(berth_sim_fault_device(rig->machine, 0));
        EXPECT_ERROR(run_to_the_end(rig), BERTH_ERROR_DEVICE_FAULT, "ILLEGAL_ADDRESS");
    }
}

RANKS_TEST(any_call_of_the_network_may_fail, ON_TROUPES, RANKS)
{
    for (uint64_t nth = 1;; nth++) {
        RIG_START(rig, .workers = 1);
        if (my_rank(rig) == 0) {
            test_note("failing call %" PRIu64, nth);
            ether_fail_call(troupe_ether(rig), (int)(nth % RANKS), (nth + RANKS - 1) / RANKS);
        }
        berth_status status = run_to_the_end(rig);
        if (status != BERTH_OK)
            EXPECT_ERROR(status, BERTH_ERROR_NETWORK, "the cable is cut");
        bool was_reported = sum_over_ranks(rig, status != BERTH_OK) > 0;
        EXPECT_EQ(was_reported, ether_has_failed(troupe_ether(rig)));
        if (!was_reported) {
            EXPECT_AT_LEAST(nth, 10);
            return;
        }
    }
}

/* A rank whose call is refused makes no more, so the others may see it diverge. */
RANKS_TEST(any_driver_call_may_fail_on_one_rank, ON_H100X1, RANKS)
{
    const int culprit = 1;
    uint64_t nth = 0;
    for (bool was_struck = true; was_struck;) {
        rig_reset(rig, 1);
        RIG_START(rig, .workers = 1);
        nth++;
        if (my_rank(rig) == culprit) {
            test_note("failing call %" PRIu64, nth);
            EXPECT_OK(berth_sim_fail_call(rig->machine, nth));
        }
        berth_status status = run_to_the_end(rig);
        bool is_spent = my_rank(rig) == culprit && !berth_sim_failure_pending(rig->machine);
        EXPECT_OK(berth_sim_fail_call(rig->machine, 0));
        was_struck = sum_over_ranks(rig, is_spent) > 0;
        bool by_driver = status == BERTH_ERROR_DRIVER || status == BERTH_ERROR_OUT_OF_MEMORY ||
                         status == BERTH_ERROR_DEVICE_FAULT;
        if (!was_struck || (!by_driver && status != BERTH_ERROR_DIVERGED))
            EXPECT_OK(status);
    }
    EXPECT_AT_LEAST(nth, 10);
}

static uint64_t failing_allocation;
static bool was_struck;

/* Here too, the others may see it diverge. */
static void run_short_of_memory(struct rig *rig)
{
    berth_context_desc desc = {rig->machine, .workers = 1};
    sum_over_ranks(rig, 0);
    if (my_rank(rig) == 0)
        heap_fail(failing_allocation);
    berth_status status = rig->world->create_context(rig, &desc);
    bool was_created = status == BERTH_OK;
    if (was_created)
        status = run_to_the_end(rig);
    if (status != BERTH_OK && status != (was_created ? BERTH_ERROR_DIVERGED : BERTH_ERROR_NETWORK))
        EXPECT_STATUS(status, BERTH_ERROR_OUT_OF_MEMORY);
    uint64_t failures = sum_over_ranks(rig, status != BERTH_OK);
    uint64_t shortages = sum_over_ranks(rig, status == BERTH_ERROR_OUT_OF_MEMORY);
    EXPECT_EQ(failures > 0, shortages > 0);
    if (my_rank(rig) == 0) {
        was_struck = !heap_failure_pending();
        heap_fail(0);
        EXPECT(was_struck || failures == 0);
    }
    sum_over_ranks(rig, 0);
}

/* The ranks have one heap, so the failure falls on whichever allocates next. */
TEST(any_allocation_may_fail_on_one_rank, ON_NONE)
{
    heap_watch(true);
    was_struck = true;
    for (failing_allocation = 1; was_struck; failing_allocation++) {
        test_note("failing allocation %" PRIu64, failing_allocation);
        troupe_perform(rig->backend, RANKS, run_short_of_memory);
        EXPECT_EQ(heap_use().live_bytes, 0);
    }
    heap_watch(false);
    EXPECT_AT_LEAST(failing_allocation, 10);
}

/* The spy's lock would hide races in the other tests. */
__attribute__((constructor)) static void rest_the_spy(void)
{
    heap_watch(false);
}
