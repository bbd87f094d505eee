/* The traffic of whole programs on a simulated H100, against their targets. */
#include "benchmarks/traffic/model.h"
#include "benchmarks/traffic/run.h"
#include "benchmarks/traffic/workloads.h"

#include <criterion/criterion.h>

enum {
    MOST_TASKS = 10000 /* longer programs are left to the benchmark */
};

static void expect_targets(const workload *which, const graph *program,
                           const run_settings *settings)
{
    run_result result = run_graph(program, settings);
    double moved = result.tiles_up + result.tiles_down;
    double most = MOST_OVER_SUBMISSION_ORDER * model_tiles_moved(program);
    if (which->most_tiles && !settings->window)
        most = which->most_tiles;
    cr_expect(result.verified, "%s differs from a serial run", which->name);
    cr_expect_leq(result.peak_tiles, ROOM_TILES, "%s held %g tiles", which->name,
                  result.peak_tiles);
    cr_expect_leq(moved, most, "%s moved %g tiles, above %g", which->name, moved, most);
}

static void run_workloads(run_settings settings, uint64_t seed)
{
    berth_machine_desc desc = {.driver = "sim", .sim_machine = "h100x1"};
    cr_assert_eq(berth_machine_create(&desc, &settings.machine), BERTH_OK);
    settings.tile_bytes = TILE_GRAIN;
    for (const workload *which = workloads; which->name; which++) {
        graph program = workload_graph(which, seed);
        if (program.task_count <= MOST_TASKS)
            expect_targets(which, &program, &settings);
        graph_destroy(&program);
    }
    cr_assert_eq(berth_machine_destroy(settings.machine), BERTH_OK, "%s", berth_last_error());
}

Test(traffic, meets_its_targets)
{
    run_workloads((run_settings){.task_seconds = 20e-6, .hinted = true}, 1);
}

Test(traffic, meets_them_with_no_hints)
{
    run_workloads((run_settings){0}, 2);
}

Test(traffic, stays_near_that_of_submission_order_in_a_small_window)
{
    run_workloads((run_settings){.window = 1024, .task_seconds = 20e-6, .hinted = true}, 3);
}
