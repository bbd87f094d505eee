/* What Berth takes from the heap, and that it stops taking.
 *
 *   BERTH_TEST_LONG_RUN   the tasks of the longest run, such as 10000000 */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/fixtures/runner.h"

enum {
    WINDOW = 256,
    MOST_BYTES_EACH = 512
};

static void submit_readers(struct rig *rig, berth_data *data, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, BERTH_DEPS(berth_read(data))));
}

TEST(readers_of_one_datum_with_no_wait_stop_growing, ON_ALL)
{
    uint64_t usual = rig->backend & ON_SIM ? 20000 : 1000000;
    uint64_t count = number_from_environment("BERTH_TEST_LONG_RUN", scaled(usual));
    RIG_START(rig, .window = WINDOW);
    berth_data *input = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    submit_readers(rig, input, 8 * WINDOW);
    uint64_t warm_bytes = heap_use().live_bytes;

    /* Threads may not have filled the window yet. Anything kept per task is far more than this. */
    submit_readers(rig, input, count);
    EXPECT_AT_MOST(heap_use().live_bytes, warm_bytes + 4 * WINDOW * MOST_BYTES_EACH);
    EXPECT_AT_MOST(rig_counters(rig).events, WINDOW + 64 * (uint64_t)rig->devices);
}

/* Tasks of many sizes, all pending at once behind a lease on the token. */
static void submit_a_batch(struct rig *rig, berth_data *token, berth_data *const data[4],
                           berth_group *group)
{
    static const char large[1000];
    berth_lease *lease = acquire(token, BERTH_WRITE);
    berth_box box = {1, {0}, {WORDS / 2}};
    for (int i = 0; i < 20; i++) {
        const berth_dep deps[] = {berth_read(token), berth_read(data[i % 4]),
                                  berth_within(berth_update(data[(i + 1) % 4]), &box),
                                  berth_write(data[(i + 2) % 4])};
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .deps = deps,
                               .dep_count = 1 + i % 4, .args = large, .args_size = 50 * i,
                               .group = group,
                               .on = i % 3 ? rig_first_exec(rig) : berth_exec_host()));
    }
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_OK(berth_context_wait(rig->context));
}

/* Pools fill at a pace that depends on the threads, so this looks for one long quiet stretch. */
struct lull {
    int batches, quiet;
    uint64_t allocations;
};

static bool lull_has_come(struct lull *lull)
{
    EXPECT_AT_MOST(lull->batches++, 500);
    uint64_t allocations = heap_use().allocations;
    lull->quiet = allocations == lull->allocations ? lull->quiet + 1 : 0;
    lull->allocations = allocations;
    return lull->quiet == 100;
}

TEST(steady_submission_makes_no_heap_allocation, ON_ALL)
{
    berth_group *group = new_group(rig);
    berth_data *token = new_token(rig);
    berth_data *data[4];
    for (int i = 0; i < 4; i++)
        data[i] = wrap_array(rig, MEMORY_PINNED, 0).data;
    for (struct lull lull = {0}; !lull_has_come(&lull);)
        submit_a_batch(rig, token, data, group);
}

TEST(steady_use_of_temporaries_makes_no_heap_allocation, ON_ALL)
{
    for (struct lull lull = {0}; !lull_has_come(&lull);) {
        berth_data *temporary = new_array(rig, "temporary");
        EXPECT_OK(
            BERTH_SUBMIT(rig->context, .kind = &idle_kind, BERTH_DEPS(berth_write(temporary))));
        berth_data_destroy(temporary);
        EXPECT_OK(berth_context_wait(rig->context));
    }
}

TEST(a_pending_task_with_four_dependencies_is_small, ON_NONE | ON_H100X1)
{
    enum {
        TASKS = 20000
    };
    struct gate gate = gate_shut(rig);
    const berth_dep deps[] = {berth_read(gate.token), berth_write(new_array(rig, "a")),
                              berth_read(wrap_array(rig, MEMORY_PAGEABLE, 0).data),
                              berth_update(wrap_array(rig, MEMORY_PAGEABLE, 0).data)};
    uint64_t before = heap_use().live_bytes;
    for (int i = 0; i < TASKS; i++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .deps = deps, .dep_count = 4));
    /* Has the scheduler link them up, if it has not yet. */
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEADLOCK);
    EXPECT_AT_MOST((heap_use().live_bytes - before) / TASKS, MOST_BYTES_EACH);
    gate_open(gate);
}

TEST(a_plain_datum_is_small, ON_NONE | ON_H100X1)
{
    enum {
        DATA = 2000
    };
    uint32_t *words = caller_allocate(rig, MEMORY_PAGEABLE, 0, DATA).words;
    uint64_t before = heap_use().live_bytes;
    for (int i = 0; i < DATA; i++)
        WRAP_MEMORY(rig, ((struct memory){.words = words + i, .count = 1}), 0);
    EXPECT_AT_MOST((heap_use().live_bytes - before) / DATA, MOST_BYTES_EACH);
}

TEST(failures_that_were_reported_are_forgotten, ON_ALL)
{
    berth_data *x = new_array(rig, "x");
    uint64_t warm_bytes = 0;
    for (int round = 0; round < 1000; round++) {
        SUBMIT_FAILURE(rig, BERTH_DEPS(berth_write(x)));
        EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
        if (round == 300)
            warm_bytes = heap_use().live_bytes;
    }
    EXPECT_AT_MOST(heap_use().live_bytes, warm_bytes + 128 * KIB);
}

TEST(a_machine_that_runs_out_of_memory_leaves_nothing_behind, ON_ALL)
{
    berth_machine_desc desc = backend_describe(rig->backend);
    uint64_t live_bytes = heap_use().live_bytes;
    berth_machine *machine = NULL;
    for (uint64_t nth = 1; !machine; nth++) {
        EXPECT_EQ(heap_use().live_bytes, live_bytes);
        heap_fail(nth);
        berth_status status = berth_machine_create(&desc, &machine);
        EXPECT_STATUS(status, heap_failure_pending() ? BERTH_OK : BERTH_ERROR_OUT_OF_MEMORY);
    }
    heap_fail(0);
    EXPECT_OK(berth_machine_destroy(machine));
}

TEST(giving_things_up_never_allocates, ON_NONE | ON_STEPPED)
{
    enum {
        DATA = 2000
    };
    static berth_data *data[DATA];
    berth_group *group = new_group(rig);
    for (int i = 0; i < DATA; i++) {
        data[i] = new_array_of(rig, "doomed", sizeof(uint32_t));
        ADD(rig, 1, BERTH_DEPS(berth_write(data[i])), .group = group);
    }
    EXPECT_OK(berth_context_wait(rig->context));

    uint64_t before = heap_use().allocations;
    berth_group_destroy(group);
    for (int i = 0; i < DATA / 2; i++)
        berth_data_destroy(data[i]);
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(heap_use().allocations, before);
}
