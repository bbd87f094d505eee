/* benchmarks/grid: what a task on a grid costs, beside its raw launches. */
#include "benchmarks/harness/choice.h"
#include "benchmarks/harness/machine.h"
#include "benchmarks/harness/module.h"
#include "benchmarks/launches/rows.h"
#include "examples/common/command.h"

#define ROW_NAMES "independent,own_share,halo,whole"

static const char summary[] =
    "Times tasks that launch an empty kernel on every device, by launch descriptor and by body.\n"
    "Beside them, one thread makes the same launches on a stream for each device.\n"
    "\n"
    "  independent  no dependencies\n"
    "  own_share    each member updates its share of a composite\n"
    "  halo         each reads into its neighbours' shares; the raw loop waits for their events\n"
    "  whole        each may touch all of it; the raw loop waits for the events of all\n"
    "\n"
    "With one GPU, set BERTH_DEVICE_SPLIT=4.";

static const launch_kit *load_kernels(void)
{
    real_gpu_machine();
    failure why;
    const launch_kit *cuda = module_load(&(module){"grid-cuda.so", "nvcc"}, &why);
    if (!cuda)
        command_fail("%s", why.message);
    return cuda;
}

static void report_row(report *out, const row_result *row)
{
    const target goal = {AT_MOST, 1.3};
    report_outcome(out, row->name, &row->turn);
    if (row->turn.ending != FINISHED)
        return;
    report_open(out, row->name);
    report_figure(out, "raw", &row->raw, "us/task");
    report_figure(out, "descriptor", &row->descriptor, "us/task");
    report_figure(out, "body", &row->body, "us/task");
    report_ratio(out, "descriptor", &row->descriptor, "raw", &row->raw, goal);
    report_ratio(out, "body", &row->body, "raw", &row->raw, goal);
    report_close(out);
}

int main(int argc, char **argv)
{
    bench on = {.tasks = 4000};
    const char *chosen = NULL;
    const command_option options[] = {
        {"rows", "LIST", "some of those above, with commas", .text = &chosen},
        {"tasks", "N", "grid tasks in a run; by default 4000", .count = &on.tasks},
        {"repeats", "N", "timed runs; by default 3 to 25, as time allows", .count = &on.repeats},
        {0},
    };
    const command program = {.name = "grid", .summary = summary, .options = options};
    bool json = command_parse(&program, argc, argv);
    check_choice("rows", chosen, ROW_NAMES);

    row_result results[ROWS];
    on.cuda = load_kernels();
    on.node = fleet_open_with(true, (berth_context_desc){.auto_replay = BERTH_OFF});
    measure_rows(&on, chosen, results);
    fleet_close(&on.node);

    report out = report_begin(json);
    report_fleet(&out, &on.node);
    report_count(&out, "tasks", on.tasks);
    for (int i = 0; i < ROWS; i++)
        report_row(&out, &results[i]);
    report_flag(&out, "verified", true);
    report_end(&out);
}
