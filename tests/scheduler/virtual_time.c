/* What overlaps with what, on the simulator's clock. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#define TASK_SECONDS 0.01

static double seconds_to_finish(struct rig *rig, double start)
{
    EXPECT_OK(berth_context_wait(rig->context));
    return berth_machine_now(rig->machine) - start;
}

static void submit_slow(struct rig *rig, berth_exec on, berth_dep dep)
{
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = on, BERTH_DEPS(dep),
                           .cost.seconds = TASK_SECONDS));
}

/* Expects what was submitted since `start` to take as long as `rounds` slow tasks in a row. */
#define EXPECT_ROUNDS(rig, start, rounds) \
    EXPECT_EQ((uint64_t)(seconds_to_finish(rig, start) / TASK_SECONDS + 0.5), rounds)

static void submit_independent(struct rig *rig, berth_exec on, int count)
{
    for (int i = 0; i < count; i++)
        submit_slow(rig, on, berth_write(new_array(rig, "independent")));
}

/* Starts afresh on an unperturbed machine, and gives the time. */
static double start_with_workers(struct rig *rig, uint64_t workers)
{
    rig_reset(rig, 0);
    RIG_START(rig, .workers = workers);
    return berth_machine_now(rig->machine);
}

TEST(independent_tasks_spread_over_the_devices, ON_STEPPED)
{
    double start = start_with_workers(rig, 1);
    submit_independent(rig, berth_exec_auto(), 4 * rig->devices);
    EXPECT_ROUNDS(rig, start, 4);
    EXPECT_EQ(rig_counters(rig).devices_used, rig->devices);
}

TEST(independent_cpu_tasks_spread_over_the_workers, ON_STEPPED)
{
    double start = start_with_workers(rig, 4);
    submit_independent(rig, berth_exec_host(), 12);
    EXPECT_ROUNDS(rig, start, 3);
}

TEST(readers_run_together_and_writers_in_turn, ON_STEPPED)
{
    double start = start_with_workers(rig, 4);
    berth_data *x = new_array(rig, "x");
    submit_slow(rig, berth_exec_host(), berth_write(x));
    for (int i = 0; i < 4; i++)
        submit_slow(rig, berth_exec_host(), berth_read(x));
    submit_slow(rig, berth_exec_host(), berth_update(x));
    EXPECT_ROUNDS(rig, start, 3);
}

TEST(cpu_and_gpu_tasks_overlap, ON_STEPPED)
{
    double start = start_with_workers(rig, 1);
    berth_data *on_cpu = new_token(rig);
    berth_data *on_gpu = new_token(rig);
    for (int i = 0; i < 5; i++) {
        submit_slow(rig, berth_exec_host(), berth_update(on_cpu));
        submit_slow(rig, berth_exec_device(0), berth_update(on_gpu));
    }
    EXPECT_ROUNDS(rig, start, 5);
}

/* Reads tiles that start on the host, in a chain of kernels that take `seconds` in all. */
static double time_a_pipeline(struct rig *rig, enum memory_kind kind, double seconds)
{
    enum {
        TILES = 12
    };
    berth_data *chain = new_token(rig);
    berth_data *tiles[TILES];
    for (int i = 0; i < TILES; i++)
        tiles[i] = WRAP_MEMORY(rig, caller_allocate(rig, kind, 0, WORDS_IN(2 * MIB)), 0).data;

    double start = berth_machine_now(rig->machine);
    for (int i = 0; i < TILES; i++) {
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(0),
                               BERTH_DEPS(berth_read(tiles[i]), berth_update(chain)),
                               .cost.seconds = seconds / TILES));
        berth_data_destroy(tiles[i]);
    }
    return seconds_to_finish(rig, start);
}

TEST(uploads_overlap_with_kernels, ON_H100X1 | ON_PCIEX4)
{
    start_with_workers(rig, 1);
    for (enum memory_kind kind = MEMORY_PAGEABLE; kind <= MEMORY_PINNED; kind++) {
        time_a_pipeline(rig, kind, 0); /* pays for streams, staging and device memory */
        double copies = time_a_pipeline(rig, kind, 0);
        double both = time_a_pipeline(rig, kind, copies);
        if (both > 1.4 * copies)
            FAIL_TEST("copies take %g s, and %g s with kernels that take as long", copies, both);
    }
}

TEST(a_chain_on_one_device_needs_no_stream_to_wait_for_another, ON_GPUS)
{
    berth_data *x = wrap_array(rig, MEMORY_DEVICE, 0).data;
    for (int i = 0; i < 200; i++)
        ADD(rig, 1, BERTH_DEPS(berth_update(x)), .on = berth_exec_device(0));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).stream_waits, 0);
}
