/* What a reduction comes to, and when. */
#include "tests/runtime/reductions/totals.h"

#include <pthread.h>

TEST(a_sum_includes_the_earlier_value, ON_EVERY_MACHINE)
{
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++) {
        struct array total = wrap_array(rig, kind, 1000);
        summed(total.data);
        ADD(rig, 7, BERTH_DEPS(berth_update(total.data)));
        for (unsigned nth = 1; nth <= 40; nth++)
            ADD(rig, nth, .on = nth_exec(rig, nth), BERTH_DEPS(berth_reduce(total.data)));
        EXPECT_OK(berth_context_wait(rig->context));
        EXPECT_MEMORY(rig, total.memory, 1007 + 820);
    }
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.tasks_submitted, MEMORY_KINDS * UINT64_C(41));
    EXPECT_EQ(counters.tasks_on_host + counters.tasks_on_device, counters.tasks_submitted);
}

TEST(a_reducer_gives_a_datum_no_value, ON_EVERY_MACHINE)
{
    enum {
        TOTALS = 2
    };
    berth_data *totals[TOTALS] = {
        new_array(rig, "total"),
        WRAP_MEMORY(rig, filled_memory(rig, MEMORY_PINNED, WORDS, 9), .name = "total").data};
    for (size_t which = 0; which < TOTALS; which++) {
        berth_data *total = summed(totals[which]);
        add_from_everywhere(rig, total);
        EXPECT_OK(berth_data_discard(total));
        for (unsigned nth = 0; nth <= (unsigned)rig->devices; nth++)
            EXPECT_ERROR(
                SUBMIT_ADD(rig, 0, .on = nth_exec(rig, nth), BERTH_DEPS(berth_read(total))),
                BERTH_ERROR_UNINITIALIZED, "total", "discarded");
        EXPECT_STATUS(SUBMIT_ADD(rig, 0, BERTH_DEPS(berth_commute(total))),
                      BERTH_ERROR_UNINITIALIZED);
        uint32_t count = add_from_everywhere(rig, total);
        EXPECT_VALUE(total, count);
    }
}

TEST(readers_and_writers_keep_their_places_among_reductions, ON_EVERY_MACHINE)
{
    berth_data *total = summed(new_array(rig, "total"));
    enum {
        ROUNDS = 12
    };
    berth_data *seen[ROUNDS];
    uint32_t expected[ROUNDS];
    uint32_t sum = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        sum += add_from_everywhere(rig, total);
        if (round % 4 == 3) {
            sum = round;
            ADD(rig, sum, BERTH_DEPS(berth_write(total)));
        }
        seen[round] = new_array(rig, "seen");
        expected[round] = sum;
        ADD(rig, 0, .on = nth_exec(rig, round),
            BERTH_DEPS(berth_read(total), berth_write(seen[round])));
    }
    for (unsigned round = 0; round < ROUNDS; round++)
        EXPECT_VALUE(seen[round], expected[round]);
}

TEST(whatever_needs_the_datum_ends_the_reduction, ON_EVERY_MACHINE)
{
    struct array totals[4];
    uint32_t sum = 0;
    for (size_t which = 0; which < COUNT_OF(totals); which++) {
        totals[which] = wrap_array(rig, MEMORY_PAGEABLE, 5);
        sum = 5 + add_from_everywhere(rig, summed(totals[which].data));
    }
    EXPECT_OK(berth_data_wait(totals[0].data));
    EXPECT_MEMORY(rig, totals[0].memory, sum);
    EXPECT_OK(berth_data_unwrap(totals[1].data));
    EXPECT_MEMORY(rig, totals[1].memory, sum);
    berth_data_destroy(totals[2].data);
    EXPECT_OK(rig_stop(rig));
    EXPECT_MEMORY(rig, totals[2].memory, sum);
    EXPECT_MEMORY(rig, totals[3].memory, sum);
}

TEST(a_fence_covers_the_result, ON_EVERY_GPU)
{
    struct array total = wrap_array(rig, MEMORY_DEVICE, 5);
    struct memory seen = filled_memory(rig, MEMORY_DEVICE, WORDS, 0);
    uint32_t sum = 6 + add_from_everywhere(rig, summed(total.data));
    ADD(rig, 1, BERTH_DEPS(berth_reduce(total.data)), .cost.seconds = SLOW);
    berth_stream stream = caller_stream(rig, 0);
    EXPECT_OK(berth_context_fence(rig->context, stream));
    struct work copy = work_to_copy(total.memory.words, seen.words, 0);
    caller_launch(rig, stream, &copy);
    caller_synchronize(rig, stream);
    EXPECT_MEMORY(rig, seen, sum);
}

TEST(contributors_do_not_wait_for_the_datum, ON_ALL)
{
    berth_data *total = summed(wrap_array(rig, MEMORY_PAGEABLE, 5).data);
    berth_group *group = new_group(rig);
    berth_lease *lease = acquire(total, BERTH_UPDATE);
    ADD(rig, 2, BERTH_DEPS(berth_reduce(total)), .group = group);
    EXPECT_OK(berth_group_wait(group));
    EXPECT_STATUS(berth_data_wait(total), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_VALUE(total, 7);
}

TEST(every_member_of_a_grid_contributes, ON_EVERY_MACHINE)
{
    berth_exec members[2 * (RIG_MAX_DEVICES + 1)];
    unsigned count = 2 * ((unsigned)rig->devices + 1);
    for (unsigned nth = 0; nth < count; nth++)
        members[nth] = nth_exec(rig, nth);
    berth_exec grid;
    EXPECT_OK(berth_grid_create(rig->machine, members, count, NULL, &grid));
    berth_data *total = summed(new_array(rig, "total"));
    berth_data *term = wrap_array(rig, MEMORY_PAGEABLE, 3).data;
    for (int round = 0; round < 3; round++)
        ADD(rig, 1, .on = grid, BERTH_DEPS(berth_read(term), berth_reduce(total)));
    EXPECT_VALUE(total, 3 * 4 * count);
}

TEST(tasks_reduce_into_several_data_in_any_order, ON_EVERY_MACHINE)
{
    RIG_START(rig, .workers = 2, .streams = 1);
    enum {
        TOTALS = 3
    };
    berth_data *totals[TOTALS];
    for (size_t which = 0; which < TOTALS; which++)
        totals[which] = summed(new_array(rig, "total"));
    berth_data *count = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    berth_data *token = new_token(rig);
    for (unsigned nth = 0; nth < 90; nth++)
        ADD(rig, 1, .on = nth_exec(rig, nth / 9),
            BERTH_DEPS(berth_reduce(totals[nth % 3]), berth_reduce(totals[(nth + 1) % 3]),
                       nth % 2 ? berth_commute(count) : berth_read(token)));
    for (size_t which = 0; which < TOTALS; which++)
        EXPECT_VALUE(totals[which], 60);
    EXPECT_VALUE(count, 45);
}

TEST(open_tasks_contribute_however_many_there_are, ON_EVERY_MACHINE)
{
    RIG_START(rig, .workers = 1, .streams = 1);
    berth_data *total = summed(new_array(rig, "total"));
    enum {
        TASKS = 4
    };
    berth_task *tasks[TASKS];
    for (size_t nth = 0; nth < TASKS; nth++) {
        ADD(rig, 100, .on = rig_first_exec(rig), BERTH_DEPS(berth_reduce(total)));
        EXPECT_OK(BERTH_BEGIN(rig->context, &tasks[nth], .on = rig_first_exec(rig),
                              BERTH_DEPS(berth_reduce(total))));
    }
    EXPECT_STATUS(berth_data_wait(total), BERTH_ERROR_DEADLOCK);
    for (size_t nth = 0; nth < TASKS; nth++) {
        struct work work = work_to_add(berth_task_data(tasks[nth], 0), 1, 0);
        if (rig->devices)
            caller_launch(rig, berth_task_stream(tasks[nth]), &work);
        else
            work_add(&work, (struct lane){0, 1});
        EXPECT_OK(berth_task_end(tasks[nth], BERTH_OK));
    }
    EXPECT_VALUE(total, 404);
}

struct contributor {
    struct rig *rig;
    berth_data *total;
};

static void *contribute_and_look(void *argument)
{
    const struct contributor *shared = argument;
    for (unsigned nth = 0; nth < 200; nth++) {
        ADD(shared->rig, 1, .on = nth_exec(shared->rig, nth),
            BERTH_DEPS(berth_reduce(shared->total)));
        if (nth % 50 == 7)
            EXPECT_OK(nth % 100 == 7 ? berth_data_wait(shared->total)
                                     : berth_context_wait(shared->rig->context));
    }
    return NULL;
}

TEST(threads_contribute_and_wait_at_once, ON_REAL_THREADS)
{
    struct contributor shared = {rig, summed(wrap_array(rig, MEMORY_PAGEABLE, 0).data)};
    pthread_t threads[3];
    for (size_t nth = 0; nth < COUNT_OF(threads); nth++)
        EXPECT_EQ(pthread_create(&threads[nth], NULL, contribute_and_look, &shared), 0);
    for (size_t nth = 0; nth < COUNT_OF(threads); nth++)
        pthread_join(threads[nth], NULL);
    EXPECT_VALUE(shared.total, 600);
}

TEST(an_empty_datum_can_be_reduced_into, ON_ALL)
{
    berth_data *total = summed(new_array_of(rig, "empty", 0));
    uint32_t count = add_from_everywhere(rig, total);
    EXPECT_OK(berth_data_wait(total));
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.tasks_on_host + counters.tasks_on_device, count);
}
