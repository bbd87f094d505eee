/* benchmarks/replay: recordings, automatic replay and loops on the device, beside raw CUDA. */
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks/harness/choice.h"
#include "benchmarks/harness/machine.h"
#include "benchmarks/harness/module.h"
#include "benchmarks/harness/outcome.h"
#include "benchmarks/loops/sections.h"
#include "benchmarks/loops/series.h"
#include "benchmarks/tasks/plan.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"

enum {
    LAPLACIAN_SIDE = 45
};

static const char summary[] =
    "Times replay beside raw CUDA, and checks every result. Contenders take turns run by run, and\n"
    "times are medians. With no GPU, Berth runs on CPUs and there are no peers or targets.\n"
    "\n"
    "  explicit    a recording of 2,000 one-thread kernels, beside a hand-built CUDA graph: the\n"
    "              first run, which builds; 20 launches in a queue; and 20 with a wait after each\n"
    "  automatic   1,000,000 kernels of the stencil pattern, with no recording calls, from making\n"
    "              the context on, beside a raw loop of launches; `berth_again` is a second run\n"
    "              in that context. It takes a third of the repeats\n"
    "  unrepeated  10,000 kernels, and 100,000 empty tasks, whose arguments never repeat, with\n"
    "              automatic replay on and off\n"
    "  cg          examples/cg in each mode, beside its kernels launched by hand with a test on\n"
    "              the host each turn; the target is for bcsstk13.mtx";

static const struct {
    const char *name;
    bool (*measure)(const agenda *wanted, report *out);
} sections[] = {
    {"explicit", measure_explicit},
    {"automatic", measure_automatic},
    {"unrepeated", measure_unrepeated},
    {"cg", measure_cg},
};

static void check_agenda(const agenda *wanted, const char *chosen)
{
    check_choice("sections", chosen, "explicit,automatic,unrepeated,cg");
    check_choice("patterns", wanted->patterns, PATTERN_NAMES);
    if (wanted->repeats > MOST_REPEATS)
        command_refuse("--repeats takes at most %d", MOST_REPEATS);
    if (wanted->tasks > MOST_RECORDED_TASKS && is_chosen(chosen, "explicit"))
        command_refuse("--tasks takes at most %d for the section explicit", MOST_RECORDED_TASKS);
    require_memory(2 * (double)wanted->tasks * sizeof(step), "the list of tasks");
}

int main(int argc, char **argv)
{
    agenda wanted = {.repeats = 9};
    const char *chosen = NULL;
    const command_option options[] = {
        {"sections", "LIST", "some of those above, with commas", .text = &chosen},
        {"patterns", "LIST", "some of " PATTERN_NAMES, .text = &wanted.patterns},
        {"tasks", "N", "tasks in a run, except for cg", .count = &wanted.tasks},
        {"repeats", "N", "timed runs; by default 9", .count = &wanted.repeats},
        {"matrix", "FILE.mtx", "for cg; by default a Laplacian of order 2025",
         .text = &wanted.matrix_path},
        {0},
    };
    const command program = {.name = "replay", .summary = summary, .options = options};
    bool json = command_parse(&program, argc, argv);
    check_agenda(&wanted, chosen);
    berth_machine_info machine = real_machine();

    failure why;
    if (!cg_problem_create(wanted.matrix_path, LAPLACIAN_SIDE, &wanted.problem, &why))
        command_fail("%s", why.message);
    outcome no_gpu = {.ending = ABSENT};
    if (machine.no_device)
        failure_set(&no_gpu.why, "%s", machine.no_device);
    else
        wanted.where.cuda = module_load(&(module){"overhead-cuda.so", "nvcc"}, &no_gpu.why);

    report out = report_begin(json);
    report_machine(&out, &machine);
    if (!wanted.where.cuda)
        report_outcome(&out, "gpu", &no_gpu);
    bool sound = true;
    for (size_t s = 0; s < sizeof sections / sizeof *sections; s++) {
        if (!is_chosen(chosen, sections[s].name))
            continue;
        report_open(&out, sections[s].name);
        sound &= sections[s].measure(&wanted, &out);
        report_close(&out);
        fflush(stdout);
    }
    cg_problem_destroy(&wanted.problem);
    report_flag(&out, "verified", sound);
    report_end(&out);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
