/* CPU workers: how many there are, and where they run. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum {
    WORKERS = 4
};

static pthread_barrier_t all_started;
static cpu_set_t allowed;

static berth_status meet_the_others(berth_task *task)
{
    pthread_barrier_wait(&all_started);
    cpu_set_t own, both;
    EXPECT_EQ(sched_getaffinity(0, sizeof own, &own), 0);
    CPU_AND(&both, &own, &allowed);
    return CPU_EQUAL(&both, &own) ? BERTH_OK : berth_task_fail(task, "runs on a forbidden CPU");
}

/* Ends only if every task has a thread to itself. */
static void occupy_every_worker(struct rig *rig)
{
    static const berth_kind kind = {.name = "meeting", .cpu = meet_the_others};
    RIG_START(rig, .workers = WORKERS);
    pthread_barrier_init(&all_started, NULL, WORKERS);
    struct gate gate = gate_shut(rig);
    for (int i = 0; i < WORKERS; i++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, BERTH_DEPS(berth_read(gate.token))));
    gate_open(gate);
    EXPECT_OK(berth_context_wait(rig->context));
    pthread_barrier_destroy(&all_started);
}

TEST(workers_share_tasks_that_become_ready_together, ON_REAL_THREADS)
{
    EXPECT_EQ(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    occupy_every_worker(rig);

    cpu_set_t afterwards;
    EXPECT_EQ(sched_getaffinity(0, sizeof afterwards, &afterwards), 0);
    EXPECT(CPU_EQUAL(&afterwards, &allowed));
}

/* Every thread, since a sanitizer may have started some. */
static void confine_the_process(const cpu_set_t *cpus)
{
    DIR *threads = opendir("/proc/self/task");
    EXPECT(threads);
    for (struct dirent *each; (each = readdir(threads));)
        sched_setaffinity((pid_t)strtol(each->d_name, NULL, 10), sizeof *cpus, cpus);
    closedir(threads);
}

TEST(workers_keep_to_the_cpus_that_the_process_may_use, ON_NONE)
{
    cpu_set_t original;
    EXPECT_EQ(sched_getaffinity(0, sizeof original, &original), 0);
    if (CPU_COUNT(&original) < 2)
        test_skip("there is only one CPU to choose from");
    int last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(last, &original))
        last--;
    CPU_ZERO(&allowed);
    CPU_SET(last, &allowed);

    rig_close(rig);
    confine_the_process(&allowed);
    rig_open(rig, ON_NONE);
    berth_machine_info info;
    EXPECT_OK(berth_machine_query(rig->machine, &info));
    EXPECT_EQ(info.cores, 1);
    occupy_every_worker(rig);
    confine_the_process(&original);
}
