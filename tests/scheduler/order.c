/* The order in which bodies run, where dependencies leave a choice. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <stdatomic.h>
#include <string.h>

enum {
    TASKS = 60,
    DATA = 7
};

struct entry {
    int task, device;
    berth_stream stream;
};

static struct entry entries[TASKS];
static atomic_int entry_count;

static berth_status log_the_task(berth_task *task)
{
    entries[entry_count++] = (struct entry){*(const int *)berth_task_args(task),
                                            berth_task_device(task), berth_task_stream(task)};
    return BERTH_OK;
}

static const berth_kind logged = {.name = "logged", .cuda = log_the_task, .cpu = log_the_task};

/* Makes tasks of shuffled priorities ready at one moment, with one stream or worker for all. */
static void expect_highest_first(struct rig *rig, berth_exec on)
{
    RIG_START(rig, .workers = 1, .streams = 1);
    entry_count = 0;
    struct gate gate = gate_shut(rig);
    for (int i = 0; i < TASKS; i++) {
        int priority = i * 7 % TASKS - TASKS / 2;
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &logged, .on = on, BERTH_ARGS(priority),
                               BERTH_DEPS(berth_read(gate.token)), .priority = priority));
    }
    gate_open(gate);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(entry_count, TASKS);
    for (int i = 1; i < TASKS; i++)
        if (entries[i].task > entries[i - 1].task)
            FAIL_TEST("priority %d ran after %d", entries[i].task, entries[i - 1].task);
}

TEST(ready_cpu_tasks_go_by_priority, ON_STEPPED)
{
    expect_highest_first(rig, berth_exec_host());
}

TEST(ready_gpu_tasks_go_by_priority, ON_STEPPED)
{
    expect_highest_first(rig, berth_exec_device(0));
}

TEST(a_priority_never_overrides_a_dependency, ON_ALL)
{
    berth_data *x = new_array(rig, "x");
    struct gate gate = gate_shut(rig);
    ADD(rig, 1, BERTH_DEPS(berth_write(x), berth_read(gate.token)), .priority = INT32_MIN);
    ADD(rig, 2, BERTH_DEPS(berth_write(x), berth_read(gate.token)), .priority = INT32_MAX);
    gate_open(gate);
    EXPECT_VALUE(x, 2);
}

TEST(independent_kernels_use_as_many_streams_as_allowed, ON_GPUS)
{
    for (int allowed = 1; allowed <= 4; allowed += 3) {
        RIG_START(rig, .streams = (uint64_t)allowed);
        entry_count = 0;
        struct gate gate = gate_shut(rig);
        for (int i = 0; i < TASKS; i++)
            EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &logged, .on = berth_exec_device(0),
                                   BERTH_ARGS(i), BERTH_DEPS(berth_read(gate.token)),
                                   .cost.seconds = 1e-4));
        gate_open(gate);
        EXPECT_OK(berth_context_wait(rig->context));

        int distinct = 0;
        for (int i = 0; i < TASKS; i++) {
            int first = 0;
            while (entries[first].stream != entries[i].stream)
                first++;
            distinct += first == i;
        }
        /* In real time these empty bodies may finish before another stream is wanted. */
        EXPECT(distinct == allowed || (distinct < allowed && rig->backend & ON_REAL_THREADS));
    }
}

struct schedule {
    int tasks[TASKS], devices[TASKS];
    uint64_t nanoseconds;
};

static struct schedule schedule_of_seed(struct rig *rig, uint64_t seed)
{
    rig_reset(rig, seed);
    RIG_START(rig, .window = 16);
    entry_count = 0;
    berth_data *data[DATA];
    for (int i = 0; i < DATA; i++)
        data[i] = wrap_array(rig, i % MEMORY_KINDS, 0).data;
    for (int i = 0; i < TASKS; i++)
        EXPECT_OK(
            BERTH_SUBMIT(rig->context, .kind = &logged, BERTH_ARGS(i),
                         .on = i % 5 ? berth_exec_auto() : berth_exec_host(),
                         BERTH_DEPS(berth_read(data[i % 2]), berth_update(data[i * 3 % DATA]))));
    EXPECT_OK(berth_context_wait(rig->context));

    struct schedule schedule = {.nanoseconds = (uint64_t)(1e9 * berth_machine_now(rig->machine))};
    for (int i = 0; i < TASKS; i++) {
        schedule.tasks[i] = entries[i].task;
        schedule.devices[i] = entries[i].device;
    }
    return schedule;
}

TEST(a_seed_fixes_the_schedule_and_another_changes_it, ON_STEPPED)
{
    struct schedule unperturbed = schedule_of_seed(rig, 0);
    int reordered = 0;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        struct schedule first = schedule_of_seed(rig, seed);
        struct schedule again = schedule_of_seed(rig, seed);
        EXPECT(memcmp(&first, &again, sizeof first) == 0);
        reordered += memcmp(first.tasks, unperturbed.tasks, sizeof first.tasks) != 0;
    }
    EXPECT_AT_LEAST(reordered, 1);
}
