/* benchmarks/window: whether a task costs more when more of them are pending. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "benchmarks/harness/choice.h"
#include "benchmarks/harness/machine.h"
#include "benchmarks/tasks/backlog.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"

#define ROW_NAMES "chain,independent,stencil,random,wide,shared"
#define SECTION_NAMES "plain,hinted,short"

enum {
    SMALLEST_WINDOW = 256,
    WINDOW_STEP = 32,
    BYTES_PER_PENDING_TASK = 1024, /* roughly */
    MANY_WORDS = 4096,
    SHORTAGE = 4 /* times as many data as fit */
};

/* What is above one is for noise. */
static const target does_not_grow = {AT_MOST, 1.25};

static const char summary[] =
    "Measures the host's time for an empty task, with windows of 256, 8192 and 262144 tasks that\n"
    "start full. `full` is the share of the window that stayed pending. `steady` leaves out\n"
    "filling and draining it, when submission and dispatch cannot overlap. The order of the\n"
    "bodies is checked. The sections, and then the patterns:\n"
    "\n"
    "  plain   the tasks are too slight to be worth a plan\n"
    "  hinted  each claims to take 50 us, so Berth looks ahead\n"
    "  short   only a quarter of the data fit the device\n"
    "\n"
    "  chain, independent, stencil, random  as in the benchmark `overhead`\n"
    "  wide    4096 independent chains\n"
    "  shared  the same, but all tasks also read three data that never change\n"
    "\n"
    "With no GPU the tasks run on CPUs. With BERTH_DRIVER=sim the times are still the host's,\n"
    "and include the simulator's own work.";

typedef struct request {
    const char *rows, *sections;
    uint64_t largest, tasks, repeats;
} request;

typedef struct row {
    const char *name;
    pattern shape; /* or PATTERNS, for chains over all of the words */
    uint32_t words;
    bool shares_inputs;
} row;

static const row rows[] = {
    {"chain", CHAIN, .words = 1},
    {"independent", INDEPENDENT, .words = INDEPENDENT_WORDS},
    {"stencil", STENCIL, .words = 2 * STENCIL_WIDTH},
    {"random", RANDOM, .words = PATTERN_WORDS},
    {"wide", PATTERNS, .words = MANY_WORDS},
    {"shared", PATTERNS, .words = MANY_WORDS + SOURCES, .shares_inputs = true},
    {0},
};

typedef struct section {
    const char *name;
    double hint;
    bool is_short;
} section;

static const section sections[] = {
    {.name = "plain"}, {"hinted", .hint = 50e-6}, {"short", .is_short = true}, {0}};

static workload tasks_of(const row *which, uint64_t count)
{
    if (which->shape != PATTERNS)
        return workload_of_pattern(WORK_EMPTY, count, which->shape);
    workload tasks = workload_of_cycle(WORK_EMPTY, count, MANY_WORDS);
    for (step *task = tasks.steps; which->shares_inputs && task < tasks.steps + count; task++)
        for (; task->source_count < SOURCES; task->source_count++)
            task->source[task->source_count] = MANY_WORDS + task->source_count;
    return tasks;
}

static backlog_result measure_window(const request *asked, const row *which, backlog trial,
                                     report *out)
{
    trial.tasks = tasks_of(which, trial.window + asked->tasks);
    backlog_result result = backlog_measure(&trial);
    workload_destroy(&trial.tasks);

    char key[32];
    (void)snprintf(key, sizeof key, "%" PRIu64, trial.window);
    report_open(out, key);
    report_figure(out, "time", &result.time, "us/task");
    report_number(out, "steady", result.steady_time, 3, "us/task");
    report_number(out, "full", result.share, 2, NULL);
    report_number(out, "copies", result.copies_per_task, 2, "a task");
    report_close(out);
    (void)fflush(stdout);
    return result;
}

static bool measure_row(const request *asked, const row *which, backlog trial, report *out)
{
    report_open(out, which->name);
    backlog_result smallest = measure_window(asked, which, trial, out), largest = smallest;
    bool verified = smallest.time.verified;
    while (trial.window < asked->largest) {
        uint64_t next = trial.window * WINDOW_STEP;
        trial.window = next < asked->largest ? next : asked->largest;
        largest = measure_window(asked, which, trial, out);
        verified &= largest.time.verified;
    }
    report_ratio(out, "largest", &largest.time, "smallest", &smallest.time, does_not_grow);
    if (verified)
        report_against(out, "steady_growth", largest.steady_time / smallest.steady_time,
                       does_not_grow);
    report_close(out);
    return verified;
}

static bool measure_section(const request *asked, const section *part, report *out)
{
    bool verified = true;
    report_open(out, part->name);
    for (const row *which = rows; which->name; which++) {
        backlog trial = {.words = which->words,
                         .room = part->is_short ? which->words / SHORTAGE : 0,
                         .hint = part->hint,
                         .window = SMALLEST_WINDOW,
                         .repeats = asked->repeats};
        if (is_chosen(asked->rows, which->name) && (trial.room > SOURCES || !part->is_short))
            verified &= measure_row(asked, which, trial, out);
    }
    report_close(out);
    return verified;
}

int main(int argc, char **argv)
{
    request asked = {.largest = 262144, .tasks = 65536};
    const command_option options[] = {
        {"patterns", "LIST", "some of " ROW_NAMES, .text = &asked.rows},
        {"sections", "LIST", "some of " SECTION_NAMES, .text = &asked.sections},
        {"largest", "N", "the largest window; by default 262144", .count = &asked.largest},
        {"tasks", "N", "after those that fill it; by default 65536", .count = &asked.tasks},
        {"repeats", "N", "timed runs; by default 3 to 25, as time allows", .count = &asked.repeats},
        {0},
    };
    const command program = {.name = "window", .summary = summary, .options = options};
    bool json = command_parse(&program, argc, argv);
    check_choice("patterns", asked.rows, ROW_NAMES);
    check_choice("sections", asked.sections, SECTION_NAMES);
    if (asked.largest <= SMALLEST_WINDOW)
        command_refuse("--largest takes more than %d", SMALLEST_WINDOW);
    require_memory((double)asked.largest * BYTES_PER_PENDING_TASK +
                       (double)asked.tasks * sizeof(step),
                   "that many tasks");
    berth_machine_info machine = command_require_bodies(NULL);

    report out = report_begin(json);
    report_machine(&out, &machine);
    report_flag(&out, "simulated", strcmp(machine.driver, "sim") == 0);
    bool verified = true;
    for (const section *part = sections; part->name; part++)
        if (is_chosen(asked.sections, part->name) && (machine.devices > 0 || !part->is_short))
            verified &= measure_section(&asked, part, &out);
    report_flag(&out, "verified", verified);
    report_end(&out);
    if (!verified)
        command_fail("the bodies ran in an order that no serial run allows");
}
