/* benchmarks/out-of-core: the traffic of programs whose data outgrow the device. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "benchmarks/harness/choice.h"
#include "benchmarks/harness/figure.h"
#include "benchmarks/traffic/model.h"
#include "benchmarks/traffic/run.h"
#include "benchmarks/traffic/workloads.h"
#include "examples/common/command.h"

enum {
    LARGEST_TILE = 1 << 30,
    LONGEST_TASK_US = 1000 * 1000
};

static const char summary[] =
    "Counts the tiles that go up and down when one device has room for 128, and checks the result\n"
    "against a serial run. in_order is what a model moves that sees all tasks, runs them in the\n"
    "order of submission, and evicts what is needed farthest in the future.\n"
    "\n"
    "  cholesky       right-looking, 24 tiles a side\n"
    "  lu             right-looking, 20 tiles a side\n"
    "  gemm           16 tiles a side, k outermost\n"
    "  sweeps         16 three-point sweeps between two rows of 256 tiles\n"
    "  row-cholesky   cholesky, with each update by rows and not by columns\n"
    "  small-window   200 sweeps, with a window of 1024 tasks\n"
    "  norm           16 sweeps, each of which needs the norm of the last\n"
    "  awaited-norm   the same, but the program waits for each norm\n"
    "  fresh          16 sweeps, each into new data that is destroyed after use\n"
    "  mixed          cholesky, with sizes from a sixteenth of a tile to four\n"
    "  random         4096 tasks, each on three of 384 tiles\n"
    "  mixed-random   the same, with mixed sizes\n"
    "  drifting       4096 random tasks within a neighbourhood that moves on\n"
    "  long-sweeps    200 sweeps. This and the next two outgrow the default window.\n"
    "  long-cholesky  64 tiles a side\n"
    "  long-gemm      36 tiles a side\n"
    "\n"
    "BERTH_DRIVER=sim gives simulated figures. With no GPU the tasks run on CPUs, and nothing\n"
    "moves. With several workloads, the last figures are totals.";

typedef struct request {
    const char *workloads;
    uint64_t seed;
    run_settings settings;
    bool json, simulated;
} request;

typedef struct totals {
    uint64_t tasks;
    double tiles_moved, seconds;
    bool verified;
} totals;

static request parse_request(int argc, char **argv)
{
    request asked = {.seed = 1, .settings.tile_bytes = 8192};
    uint64_t task_us = 20;
    bool no_hint = false;
    const command_option options[] = {
        {"workload", "LIST", "some of those above; by default all", .text = &asked.workloads},
        {"tile-bytes", "N", "a multiple of 4096; by default 8192",
         .count = &asked.settings.tile_bytes},
        {"window", "N", "the most tasks pending at once", .count = &asked.settings.window},
        {"seed", "N", "of the random graphs and sizes; by default 1", .count = &asked.seed},
        {"task-us", "N", "microseconds that a kernel lasts; by default 20", .count = &task_us},
        {"no-hint", NULL, "tasks do not say so, and simulated ones are brief", .flag = &no_hint},
        {0},
    };
    const command program = {.name = "out-of-core", .summary = summary, .options = options};
    asked.json = command_parse(&program, argc, argv);
    check_choice("workload", asked.workloads, WORKLOAD_NAMES);
    if (asked.settings.tile_bytes % TILE_GRAIN || asked.settings.tile_bytes > LARGEST_TILE)
        command_refuse("--tile-bytes takes a multiple of %d up to %d, not %" PRIu64, TILE_GRAIN,
                       LARGEST_TILE, asked.settings.tile_bytes);
    if (task_us > LONGEST_TASK_US)
        command_refuse("--task-us takes up to %d, not %" PRIu64, LONGEST_TASK_US, task_us);
    asked.settings.task_seconds = (double)task_us * 1e-6;
    asked.settings.hinted = !no_hint;
    return asked;
}

static void report_totals(report *out, const request *asked, const totals *sum)
{
    report_count(out, "tasks", sum->tasks);
    report_number(out, "tiles_moved", sum->tiles_moved, 7, NULL);
    report_number(out, "seconds", sum->seconds, 4, asked->simulated ? "(simulated)" : NULL);
    report_flag(out, "verified", sum->verified);
}

static void report_traffic(report *out, const graph *program, const run_result *result,
                           uint32_t most_tiles)
{
    double moved = result->tiles_up + result->tiles_down, in_order = model_tiles_moved(program);
    report_number(out, "tiles_up", result->tiles_up, 7, NULL);
    report_number(out, "tiles_down", result->tiles_down, 7, NULL);
    report_number(out, "peak_tiles", result->peak_tiles, 7, NULL);
    report_number(out, "in_order", in_order, 7, NULL);
    if (!result->on_device || !result->verified)
        return;
    if (most_tiles)
        report_against(out, "moved", moved, (target){AT_MOST, most_tiles});
    report_against(out, "moved/in_order", moved / in_order,
                   (target){AT_MOST, MOST_OVER_SUBMISSION_ORDER});
}

static totals run_workload(report *out, const request *asked, const workload *which)
{
    run_settings settings = asked->settings;
    settings.window = settings.window ? settings.window : which->window;
    graph program = workload_graph(which, asked->seed);
    run_result result = run_graph(&program, &settings);
    totals own = {program.task_count, result.tiles_up + result.tiles_down, result.seconds,
                  result.verified};
    report_totals(out, asked, &own);
    /* A workload's own target is for a window that holds it whole. */
    bool seen_whole = settings.window == 0 || settings.window >= program.task_count;
    report_traffic(out, &program, &result, seen_whole ? which->most_tiles : 0);
    graph_destroy(&program);
    return own;
}

static bool run_workloads(report *out, const request *asked)
{
    bool several = !asked->workloads || strchr(asked->workloads, ',');
    totals sum = {.verified = true};
    for (const workload *which = workloads; which->name; which++) {
        if (!is_chosen(asked->workloads, which->name))
            continue;
        if (!several) {
            report_text(out, "workload", which->name);
            return run_workload(out, asked, which).verified;
        }
        report_open(out, which->name);
        totals own = run_workload(out, asked, which);
        report_close(out);
        (void)fflush(stdout);
        sum = (totals){sum.tasks + own.tasks, sum.tiles_moved + own.tiles_moved,
                       sum.seconds + own.seconds, sum.verified && own.verified};
    }
    report_totals(out, asked, &sum);
    return sum.verified;
}

int main(int argc, char **argv)
{
    request asked = parse_request(argc, argv);
    command_check(berth_machine_create(NULL, &asked.settings.machine));
    berth_machine_info info = command_require_bodies(asked.settings.machine);
    asked.simulated = strcmp(info.driver, "sim") == 0;

    report out = report_begin(asked.json);
    report_text(&out, "driver", info.driver);
    report_flag(&out, "simulated", asked.simulated);
    report_bytes(&out, "tile_bytes", asked.settings.tile_bytes);
    bool verified = run_workloads(&out, &asked);
    report_end(&out);
    command_check(berth_machine_destroy(asked.settings.machine));
    if (!verified)
        command_fail("the result differs from a serial run");
}
