/* benchmarks/scaling: what more GPUs bring to programs that leave placement to Berth. */
#include <stdlib.h>

#include "benchmarks/harness/choice.h"
#include "benchmarks/speedup/series.h"
#include "examples/common/command.h"

static const char summary[] =
    "Times programs that name no device on 1, 2, 4 and more GPUs.\n"
    "\n"
    "  cholesky  from host memory to host memory; order 32768, or 98304 if simulated\n"
    "  stencil   steps of heat on tiles with halos; side 32768, or 65536 if simulated\n"
    "  target    that Cholesky of order 98304 on simulated h100x1 and h100x8, whatever is here\n"
    "\n"
    "Times are medians after a run to warm up. With no GPU the node is simulated:\n"
    "BERTH_SIM_MACHINE, or else h100x8. A simulated node only keeps time, unless --compute is\n"
    "given. Every result that is computed is checked.";

static const double LEAST_SPEEDUP = 6.4;

static series open_node(bool compute)
{
    series node = series_open(NULL);
    if (node.info.devices && !node.simulated)
        return node;
    series_close(&node);
    return series_open(&(berth_machine_desc){
        .driver = "sim",
        .sim_machine = getenv("BERTH_SIM_MACHINE") ? NULL : "h100x8",
        .sim_timing_only = compute ? BERTH_OFF : BERTH_ON,
    });
}

static problem choose_sizes(const series *node, const workload *program, problem asked)
{
    problem usual = node->simulated ? program->simulated : program->real;
    return (problem){
        .size = asked.size ? asked.size : usual.size,
        .tile = asked.tile ? asked.tile : usual.tile,
        .steps = asked.steps && usual.steps ? asked.steps : usual.steps,
    };
}

static double report_prediction(report *out, const char *machine, const workload *program)
{
    series node = series_open(&(berth_machine_desc){.driver = "sim",
                                                    .sim_machine = machine,
                                                    .sim_threads = BERTH_OFF,
                                                    .device_split = 1,
                                                    .sim_timing_only = BERTH_ON});
    double seconds = series_seconds(&node, program, program->simulated);
    series_close(&node);
    report_number(out, machine, seconds, 4, "s (simulated)");
    return seconds;
}

static void report_target(report *out, const workload *program)
{
    report_open(out, "target");
    report_flag(out, "simulated", true);
    report_count(out, "size", program->simulated.size);
    report_count(out, "tile", program->simulated.tile);
    double on_one = report_prediction(out, "h100x1", program);
    double on_eight = report_prediction(out, "h100x8", program);
    report_against(out, "h100x1/h100x8", on_one / on_eight, (target){AT_LEAST, LEAST_SPEEDUP});
    report_close(out);
}

int main(int argc, char **argv)
{
    const char *sections = NULL;
    problem asked = {0};
    uint64_t repeats = 0;
    bool compute = false;
    const command_option options[] = {
        {"sections", "LIST", "of cholesky, stencil and target; by default all", .text = &sections},
        {"size", "N", "order of the matrix, and side of the plate", .count = &asked.size},
        {"tile", "N", "side of a tile", .count = &asked.tile},
        {"steps", "N", "of the stencil; by default 50", .count = &asked.steps},
        {"repeats", "N", "timed runs; by default 3 to 25, or 1 if simulated", .count = &repeats},
        {"compute", NULL, "have a simulated node compute too; needs --size", .flag = &compute},
        {0},
    };
    const command program = {.name = "scaling", .summary = summary, .options = options};
    bool json = command_parse(&program, argc, argv);
    check_choice("sections", sections, "cholesky,stencil,target");
    if (compute && !asked.size)
        command_refuse("--compute needs --size, since the usual sizes are too big for a CPU");

    series node = open_node(compute);
    node.repeats = repeats;
    report out = report_begin(json);
    report_text(&out, "driver", node.info.driver);
    report_flag(&out, "simulated", node.simulated);
    report_flag(&out, "timing_only", node.info.timing_only);
    report_count(&out, "devices", (uint64_t)node.info.devices);
    report_count(&out, "device_split", (uint64_t)node.info.device_split);

    const workload cholesky = cholesky_workload(), stencil = stencil_workload();
    if (is_chosen(sections, cholesky.name))
        series_report(&out, &node, &cholesky, choose_sizes(&node, &cholesky, asked));
    if (is_chosen(sections, stencil.name))
        series_report(&out, &node, &stencil, choose_sizes(&node, &stencil, asked));
    series_close(&node);
    if (is_chosen(sections, "target"))
        report_target(&out, &cholesky);
    report_end(&out);
}
