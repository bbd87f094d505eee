/* What travels between ranks, and how long a copy is kept. */
#include "tests/runtime/ranks/owned.h"

#include <berth/reduction.h>
#include <sched.h>
#include <stdatomic.h>

RANKS_TEST(a_copy_is_kept_until_it_is_stale, ON_TROUPES, 2)
{
    uint64_t copy = my_rank(rig) == 1 ? BYTES : 0;
    berth_data *x = owned_by(rig, 0, "x", 1);
    for (int i = 0; i < 3; i++) {
        check_on(rig, 1, x, 1);
        EXPECT_EQ(bytes_received(rig), copy);
    }
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    EXPECT_EQ(bytes_received(rig), copy);
    check_on(rig, 1, x, 3);
    check_on(rig, 1, x, 3);
    EXPECT_EQ(bytes_received(rig), 2 * copy);
}

RANKS_TEST(the_copy_budget_drops_the_least_recently_used, ON_TROUPES, 2)
{
    static const struct {
        uint32_t datum, fetches;
    } reads[] = {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {0, 4}, {1, 4}, {2, 4},
                 {3, 4}, {0, 4}, {4, 5}, {0, 5}, {3, 5}, {1, 6}};
    RIG_START(rig, .copy_budget = 4 * BYTES);
    berth_data *data[5];
    for (uint32_t i = 0; i < 5; i++)
        data[i] = owned_by(rig, 0, NULL, i);
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        check_on(rig, 1, data[reads[i].datum], reads[i].datum);
        EXPECT_EQ(bytes_received(rig), my_rank(rig) == 1 ? reads[i].fetches * BYTES : 0);
    }
}

RANKS_TEST(a_task_may_need_more_than_the_copy_budget, ON_TROUPES, 2)
{
    RIG_START(rig, .copy_budget = 1);
    berth_data *a = owned_by(rig, 0, "a", 1);
    berth_data *b = owned_by(rig, 0, "b", 2);
    berth_data *sum = blank_on(rig, 1, "sum");
    ADD(rig, 4, BERTH_DEPS(berth_read(a), berth_read(b), berth_write(sum)));
    EXPECT_VALUE(sum, 7);
}

struct gauge {
    atomic_uint_fast64_t bytes, peak;
};

static berth_status note_allocation(void *user, void *address, uint64_t bytes)
{
    (void)address;
    struct gauge *gauge = user;
    uint64_t now = atomic_fetch_add(&gauge->bytes, bytes) + bytes;
    if (now > gauge->peak)
        gauge->peak = now;
    return BERTH_OK;
}

static void note_free(void *user, void *address, uint64_t bytes)
{
    (void)address;
    ((struct gauge *)user)->bytes -= bytes;
}

/* Its reader is slow, so that copies would pile up if they were fetched as soon as they can be. */
RANKS_TEST(a_reader_of_many_data_stores_little_more_than_its_copy_budget, ON_NONE, 2)
{
    enum {
        DATA = 100,
        KEPT = 4
    };
    struct gauge gauge = {0};
    berth_resource *upstream, *gauged;
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_host(), &upstream));
    berth_hooks_desc hooks = {upstream, &gauge, note_allocation, note_free, NULL};
    EXPECT_OK(berth_resource_create_hooked(&hooks, &gauged));
    RIG_START(rig, .copy_budget = KEPT * BULKY_BYTES, .resources = &gauged, .resource_count = 1);
    berth_data *sum = owned_by(rig, 1, "sum", 0);
    for (int i = 0; i < DATA; i++)
        ADD(rig, 0, BERTH_DEPS(berth_read(bulky_on(rig, 0, NULL, 1)), berth_update(sum)),
            .cost.seconds = i == 0 ? SLOW : 0);
    check_on(rig, 1, sum, DATA);
    EXPECT_OK(rig_stop(rig));
    if (my_rank(rig) == 1) {
        EXPECT_AT_LEAST(gauge.peak, BULKY_BYTES);
        EXPECT_AT_MOST(gauge.peak, 2 * KEPT * BULKY_BYTES);
    }
    berth_resource_release(gauged);
    berth_resource_release(upstream);
}

static void send_to_rank_1(struct rig *rig, uint64_t bytes)
{
    static const char zeros[BERTH_MAX_NOTE_BYTES];
    berth_data *data;
    berth_data_desc desc = {
        .shape = BERTH_SHAPE(char, bytes), .memory = (void *)zeros, .read_only = BERTH_ON};
    EXPECT_OK(berth_data_define(rig->context, &desc, &data));
    EXPECT_OK(berth_data_gather(data, 1));
}

RANKS_TEST(small_values_do_not_pile_up_at_a_rank_that_is_behind, ON_NONE, 2)
{
    const uint64_t each = 8192, unasked = 256 << 10;
    if (my_rank(rig) == 1)
        sum_over_ranks(rig, 0);
    for (int i = 0; i < 100; i++)
        send_to_rank_1(rig, each);
    send_to_rank_1(rig, 1);
    if (my_rank(rig) == 0) {
        while (rig_counters(rig).bytes_sent % 2 == 0)
            sched_yield();
        EXPECT_EQ(rig_counters(rig).bytes_sent, unasked + 1);
        sum_over_ranks(rig, 0);
    }
    EXPECT_EQ(sum_over_ranks(rig, bytes_received(rig)), 100 * each + 1);

    /* Now that those have been taken, the next goes in a note again. */
    send_to_rank_1(rig, each);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(ether_traffic(troupe_ether(rig), 0, 1).transfers, 100 - unasked / each);
}

static atomic_int progress;

static berth_status wait_for_the_other_rank(berth_task *task)
{
    (void)task;
    for (progress = 1; progress != 2;)
        sched_yield();
    return BERTH_OK;
}

static berth_status let_the_other_rank_go(berth_task *task)
{
    (void)task;
    progress = 2;
    return BERTH_OK;
}

RANKS_TEST(a_rank_sends_while_all_its_workers_are_busy, ON_NONE, 2)
{
    static const berth_kind waiting = {.name = "waiting", .cpu = wait_for_the_other_rank};
    static const berth_kind letting_go = {.name = "letting go", .cpu = let_the_other_rank_go};
    RIG_START(rig, .workers = 1);
    berth_data *x = owned_by(rig, 0, "x", 1);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &waiting));
    while (progress == 0)
        sched_yield();
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &letting_go, BERTH_DEPS(berth_read(x)),
                           BERTH_ON_RANK(1)));
    while (progress != 2)
        sched_yield();
    EXPECT_OK(berth_context_wait(rig->context));
}

RANKS_TEST(a_datum_that_8_ranks_read_leaves_its_owner_3_times, ON_NONE | ON_H100X1, 8)
{
    berth_data *x = bulky_on(rig, 5, "x", 7);
    for (int rank = 0; rank < 8; rank++)
        check_on(rig, rank, x, 7);
    EXPECT_EQ(bytes_received(rig), my_rank(rig) == 5 ? 0 : BULKY_BYTES);
    EXPECT_EQ(ether_traffic(troupe_ether(rig), 5, BERTH_EVERY_RANK).transfers, 3);
    uint64_t sent = rig_counters(rig).bytes_sent;
    EXPECT_EQ(ether_traffic(troupe_ether(rig), my_rank(rig), BERTH_EVERY_RANK).bytes, sent);
    EXPECT_AT_MOST(sent, 3 * BULKY_BYTES);
    EXPECT_EQ(sum_over_ranks(rig, sent), 7 * BULKY_BYTES);
}

RANKS_TEST(a_gather_fills_wrapped_memory_and_is_outside_the_budget, ON_TROUPES, 3)
{
    RIG_START(rig, .copy_budget = BYTES);
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        struct array x = wrapped_on_all(rig, 0, kind, 1);
        ADD(rig, 1, BERTH_DEPS(berth_update(x.data)));
        EXPECT_OK(berth_data_gather(x.data, 2));
        EXPECT_OK(berth_data_wait(x.data));
        EXPECT_MEMORY(rig, x.memory, my_rank(rig) == 1 ? STALE_VALUE : 2);

        for (uint32_t i = 0; i < 3; i++)
            check_on(rig, 2, owned_by(rig, 0, NULL, i), i);
        uint64_t before = bytes_received(rig);
        check_on(rig, 2, x.data, 2);
        EXPECT_OK(berth_data_gather(x.data, BERTH_EVERY_RANK));
        EXPECT_EQ(bytes_received(rig) - before, my_rank(rig) == 1 ? BYTES : 0);
        EXPECT_MEMORY(rig, x.memory, 2);
    }
}

RANKS_TEST(a_lease_lends_on_every_rank_and_only_the_owner_writes, ON_TROUPES, 3)
{
    berth_data *x = owned_by(rig, 1, "x", 5);
    berth_lease *lease = acquire(x, BERTH_UPDATE);
    struct work work = work_to_add(berth_lease_data(lease), 10 * (uint32_t)my_rank(rig), 0);
    EXPECT_EQ(*work.views[0].base, 5);
    caller_run(rig, -1, &work);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_VALUE(x, 15);
}

RANKS_TEST(each_rank_sends_one_share_of_a_reduction, ON_TROUPES, 4)
{
    berth_data *total = owned_by(rig, 2, "total", 100);
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_UINT32));
    for (uint32_t i = 0; i < 20; i++)
        ADD(rig, i, BERTH_DEPS(berth_reduce(total)), BERTH_ON_RANK(i % 4));
    check_on(rig, 2, total, 290);
    EXPECT_EQ(sum_over_ranks(rig, bytes_received(rig)), 3 * BYTES);
    EXPECT_EQ(rig_counters(rig).bytes_sent, my_rank(rig) == 2 ? 0 : BYTES);

    EXPECT_OK(berth_data_discard(total));
    ADD(rig, 6, BERTH_DEPS(berth_reduce(total)), BERTH_ON_RANK(0));
    EXPECT_VALUE(total, 6);
}

RANKS_TEST(empty_data_travel_without_a_transfer, ON_TROUPES, 2)
{
    berth_data *empty = WRAP_MEMORY(rig, (struct memory){.count = 0}, .owner = 1).data;
    for (int i = 0; i < 4; i++)
        ADD(rig, 0, .kind = &idle_kind, BERTH_DEPS(i ? berth_update(empty) : berth_write(empty)),
            BERTH_ON_RANK(i % 2));
    EXPECT_EQ(bytes_received(rig), 0);
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 2);
}
