/* benchmarks/overhead: what a task costs in time and memory, beside other runtimes. */
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks/harness/choice.h"
#include "benchmarks/harness/machine.h"
#include "benchmarks/harness/module.h"
#include "benchmarks/harness/outcome.h"
#include "benchmarks/tasks/footprint.h"
#include "benchmarks/tasks/race.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"

enum {
    FEWEST_LIVE_DATA = 100 * INDEPENDENT_WORDS,
    BYTES_PER_LIVE_DATUM = 1024, /* roughly, with its words and its task */
    MOST_WORKERS = 4096
};

static const char summary[] =
    "Measures what a task costs in Berth and its peers, and checks every result against a serial\n"
    "run. Times are medians after a warm-up, from the first submission until all has finished.\n"
    "Automatic replay is off.\n"
    "\n"
    "  cpu            100,000 CPU tasks, beside OpenMP and StarPU\n"
    "  footprint      heap and resident memory, idle CPU time, and the cost of many live data\n"
    "  empty          20,000 GPU tasks that launch nothing, beside CUDASTF\n"
    "  kernel         20,000 one-thread kernels, beside a raw loop of launches on one stream\n"
    "  latency        one such kernel at a time, with a wait after each\n"
    "  overlap        64 independent kernels of 100 us, in the context that ran those above\n"
    "  gpu_footprint  the footprint with GPU tasks\n"
    "\n"
    "For kernels, `berth` uses a launch descriptor and `berth_body` uses <<<>>> in a body.";

static void check_plan(const plan *wanted, uint64_t workers)
{
    check_choice("sections", wanted->sections, SECTION_NAMES);
    check_choice("peers", wanted->peers, PEER_NAMES);
    check_choice("patterns", wanted->patterns, PATTERN_NAMES);
    if (workers > MOST_WORKERS)
        command_refuse("--workers takes at most %d", MOST_WORKERS);
    if (wanted->live_data < FEWEST_LIVE_DATA || wanted->live_data > UINT32_MAX)
        command_refuse("--live-data takes from %d to %u", FEWEST_LIVE_DATA, UINT32_MAX);
    failure why;
    if (!fits_in_memory((double)wanted->tasks * sizeof(step), "the list of tasks", &why) ||
        !fits_in_memory((double)wanted->live_data * BYTES_PER_LIVE_DATUM, "the live data", &why))
        command_fail("%s", why.message);
}

static bool measure(const plan *wanted, const venue *where, const char *footprint_name, report *out)
{
    bool sound = race(wanted, where, out);
    fflush(stdout);
    if (is_chosen(wanted->sections, footprint_name))
        sound &= footprint(footprint_name, wanted, where, out);
    fflush(stdout);
    return sound;
}

static bool measure_cpus(const plan *wanted, venue where, report *out)
{
    command_check(berth_machine_create(&(berth_machine_desc){.driver = "none"}, &where.machine));
    bool sound = measure(wanted, &where, "footprint", out);
    command_check(berth_machine_destroy(where.machine));
    return sound;
}

static bool measure_gpu(const plan *wanted, const berth_machine_info *machine, report *out)
{
    if (!race_needs_gpu(wanted) && !is_chosen(wanted->sections, "gpu_footprint"))
        return true;
    outcome missing = {.ending = ABSENT};
    venue where = {0};
    if (machine->no_device)
        failure_set(&missing.why, "%s", machine->no_device);
    else
        where.cuda = module_load(&(module){"overhead-cuda.so", "nvcc"}, &missing.why);
    if (!where.cuda)
        return report_outcome(out, "gpu", &missing);
    return measure(wanted, &where, "gpu_footprint", out);
}

int main(int argc, char **argv)
{
    plan wanted = {.long_run = 10000000, .live_data = 1000000};
    venue cpus = {.taskwait = 2000};
    const command_option options[] = {
        {"sections", "LIST", "some of those above, with commas", .text = &wanted.sections},
        {"peers", "LIST", "some of " PEER_NAMES, .text = &wanted.peers},
        {"patterns", "LIST", "some of " PATTERN_NAMES, .text = &wanted.patterns},
        {"tasks", "N", "tasks in a run, except for latency and overlap", .count = &wanted.tasks},
        {"repeats", "N", "timed runs; by default 3 to 25, as time allows",
         .count = &wanted.repeats},
        {"workers", "N", "threads for CPU tasks; by default one a core", .count = &cpus.workers},
        {"taskwait", "N", "tasks between OpenMP's waits; by default 2000", .count = &cpus.taskwait},
        {"long-run", "N", "tasks with no wait; by default 10000000", .count = &wanted.long_run},
        {"live-data", "N", "the most live data; by default 1000000", .count = &wanted.live_data},
        {0},
    };
    const command program = {.name = "overhead", .summary = summary, .options = options};
    bool json = command_parse(&program, argc, argv);
    check_plan(&wanted, cpus.workers);
    berth_machine_info machine = real_machine();
    cpus.workers = cpus.workers ? cpus.workers : (uint64_t)machine.cores;

    report out = report_begin(json);
    report_machine(&out, &machine);
    report_count(&out, "workers", cpus.workers);
    report_count(&out, "openmp_taskwait", cpus.taskwait);
    bool sound = measure_cpus(&wanted, cpus, &out);
    sound &= measure_gpu(&wanted, &machine, &out);
    report_flag(&out, "verified", sound);
    report_end(&out);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
