#include "benchmarks/speedup/series.h"

#include <berth/sim.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "examples/common/command.h"
#include "examples/common/memory_limit.h"

void lap_begin(berth_machine *machine, berth_context *context, lap *timed)
{
    command_check(berth_context_counters(context, &timed->before));
    timed->seconds = berth_machine_now(machine);
}

void lap_end(berth_machine *machine, berth_context *context, lap *timed)
{
    timed->seconds = berth_machine_now(machine) - timed->seconds;
    command_check(berth_context_counters(context, &timed->after));
}

series series_open(const berth_machine_desc *desc)
{
    series node = {0};
    command_check(berth_machine_create(desc, &node.machine));
    command_check(berth_machine_query(node.machine, &node.info));
    node.simulated = strcmp(node.info.driver, "sim") == 0;
    return node;
}

void series_close(series *node)
{
    command_check(berth_machine_destroy(node->machine));
}

typedef struct point {
    const workload *program;
    void *state;
    berth_context *context;
    lap latest;
    figure time;
} point;

static point open_point(const series *node, const workload *program, problem sizes)
{
    return (point){.program = program,
                   .state = program->open(node->machine, sizes, !node->info.timing_only)};
}

static const char *take_sample(void *subject, double *seconds)
{
    point *self = subject;
    self->program->run(self->state, self->context, &self->latest);
    *seconds = self->latest.seconds;
    return NULL;
}

static void measure(const series *node, int devices, point *self)
{
    int *first = allocate_or_exit((uint64_t)devices, sizeof *first);
    for (int device = 0; device < devices; device++)
        first[device] = device;
    const berth_context_desc desc = {
        .machine = node->machine, .devices = first, .device_count = (uint64_t)devices};
    command_check(berth_context_create(&desc, &self->context));
    free(first);
    uint64_t repeats = node->simulated && !node->repeats ? 1 : node->repeats;
    self->time = figure_measure_or_exit(take_sample, self, repeats);
    command_check(berth_context_destroy(self->context));
    command_check(berth_sim_check(node->machine));
}

static void report_point(report *out, const series *node, int devices, const point *self,
                         double on_one)
{
    const berth_counters *before = &self->latest.before, *after = &self->latest.after;
    char key[16];
    snprintf(key, sizeof key, "%d", devices);
    report_open(out, key);
    report_number(out, "seconds", self->time.median, 4, node->simulated ? "(simulated)" : NULL);
    report_number(out, "speedup", on_one / self->time.median, 3, NULL);
    report_count(out, "devices_used", after->devices_used);
    report_bytes(out, "bytes_up", after->bytes_up - before->bytes_up);
    report_bytes(out, "bytes_peer", after->bytes_peer - before->bytes_peer);
    report_close(out);
}

static void report_points(report *out, const series *node, const workload *program, problem sizes)
{
    point self = open_point(node, program, sizes);
    double on_one = 0;
    report_open(out, "devices");
    for (int power = 1; power < 2 * node->info.devices; power *= 2) {
        int devices = power < node->info.devices ? power : node->info.devices;
        measure(node, devices, &self);
        on_one = devices == 1 ? self.time.median : on_one;
        report_point(out, node, devices, &self, on_one);
    }
    report_close(out);
    program->close(self.state);
    report_count(out, "tasks",
                 self.latest.after.tasks_submitted - self.latest.before.tasks_submitted);
    if (!node->info.timing_only)
        report_flag(out, "verified", true);
}

void series_report(report *out, const series *node, const workload *program, problem sizes)
{
    report_open(out, program->name);
    report_count(out, "size", sizes.size);
    report_count(out, "tile", sizes.tile);
    if (sizes.steps)
        report_count(out, "steps", sizes.steps);
    if (program->absent && !node->simulated)
        report_text(out, "absent", program->absent);
    else
        report_points(out, node, program, sizes);
    report_close(out);
}

double series_seconds(const series *node, const workload *program, problem sizes)
{
    point self = open_point(node, program, sizes);
    measure(node, node->info.devices, &self);
    program->close(self.state);
    return self.time.median;
}
