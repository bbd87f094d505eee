#include "benchmarks/launches/rows.h"

#include <stdlib.h>

#include "benchmarks/harness/choice.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"

static const berth_reach own_share = {0};
static const berth_reach one_beyond = {.halo = {1}};

/* A task's n-th dependency is on the n-th of the row's data. Two data swap places at each task. */
static const struct row {
    const char *name;
    coupling order; /* that the dependencies imply */
    uint32_t dep_count;
    berth_dep deps[MOST_POINTERS];
} rows[ROWS] = {
    {"independent", UNCOUPLED, 0, {{0}}},
    {"own_share", UNCOUPLED, 1, {{.mode = BERTH_UPDATE, .reach = &own_share}}},
    {"halo",
     WITH_NEIGHBOURS,
     2,
     {{.mode = BERTH_READ, .reach = &one_beyond}, {.mode = BERTH_WRITE, .reach = &own_share}}},
    {"whole", WITH_ALL, 1, {{.mode = BERTH_UPDATE}}},
};

typedef struct runner {
    const bench *on;
    const struct row *row;
    raw_grid *raw;
    berth_place composite;
    berth_data *data[MOST_POINTERS];
    berth_task_desc task; /* all but its dependencies */
} runner;

typedef struct errand {
    const launch_kit *cuda;
    uint32_t pointers;
} errand;

static void check_cuda(const char *error)
{
    if (error)
        command_fail("CUDA: %s", error);
}

static berth_status launch_empty(berth_task *task)
{
    const errand *args = berth_task_args(task);
    void *values[MOST_POINTERS] = {0};
    for (uint32_t dep = 0; dep < args->pointers; dep++)
        values[dep] = berth_task_data(task, dep);
    const char *error = args->cuda->launch(args->pointers, values, berth_task_stream(task));
    return error ? berth_task_fail(task, "%s", error) : BERTH_OK;
}

static double microseconds_each(const runner *self, double start)
{
    return 1e6 * (now() - start) / (double)self->on->tasks;
}

static const char *sample_raw(void *subject, double *microseconds)
{
    const runner *self = subject;
    double start = now();
    check_cuda(self->on->cuda->run_raw(self->raw, self->row->dep_count, self->row->order,
                                       self->on->tasks));
    *microseconds = microseconds_each(self, start);
    return NULL;
}

static void submit(const runner *self, uint64_t number)
{
    berth_dep deps[MOST_POINTERS];
    berth_task_desc task = self->task;
    task.deps = deps;
    task.dep_count = self->row->dep_count;
    for (uint32_t dep = 0; dep < task.dep_count; dep++) {
        deps[dep] = berth_at(self->row->deps[dep], self->composite);
        deps[dep].data = self->data[(number + dep) % task.dep_count];
    }
    command_check(berth_task_submit(self->on->node.context, &task));
}

static uint64_t bodies_run(const fleet *node)
{
    berth_counters counters;
    command_check(berth_context_counters(node->context, &counters));
    return counters.tasks_on_device;
}

static const char *sample_tasks(void *subject, double *microseconds)
{
    const runner *self = subject;
    const fleet *node = &self->on->node;
    uint64_t expected = bodies_run(node) + self->on->tasks * node->members;
    double start = now();
    for (uint64_t number = 0; number < self->on->tasks; number++)
        submit(self, number);
    command_check(berth_context_wait(node->context));
    *microseconds = microseconds_each(self, start);
    return bodies_run(node) == expected ? NULL : "the members did not each run every task once";
}

static figure measure_tasks(runner *self, berth_task_desc task)
{
    self->task = task;
    self->task.on = self->on->node.grid;
    return figure_measure_or_exit(sample_tasks, self, self->on->repeats);
}

/* A block for each member. The run that warms up moves them to the composite. */
static berth_data *create_zeroed(const fleet *node)
{
    uint64_t block;
    berth_data *data;
    const char zero = 0;
    command_check(berth_machine_granularity(node->machine, &block));
    command_check(
        berth_data_create(node->context, BERTH_SHAPE(char, block * node->members), &data));
    command_check(berth_data_fill(data, BERTH_CONST_VIEW(zero), NULL));
    command_check(berth_context_wait(node->context));
    return data;
}

static void measure_row(runner *self, row_result *result)
{
    static const berth_kind kind = {.name = "empty", .cuda = launch_empty};
    const errand args = {self->on->cuda, self->row->dep_count};
    berth_kernel kernel = {0};
    check_cuda(args.cuda->find_kernel(args.pointers, &kernel.function));
    result->raw = figure_measure_or_exit(sample_raw, self, self->on->repeats);

    for (uint32_t dep = 0; dep < args.pointers; dep++)
        self->data[dep] = create_zeroed(&self->on->node);
    result->descriptor = measure_tasks(self, (berth_task_desc){.kernel = &kernel});
    result->body = measure_tasks(self, (berth_task_desc){.kind = &kind, BERTH_ARGS(args)});
    for (uint32_t dep = 0; dep < args.pointers; dep++)
        berth_data_destroy(self->data[dep]);
    command_check(berth_context_wait(self->on->node.context));
    result->turn.ending = FINISHED;
}

/* Each device's own stream, which keeps to its SMs where a GPU is split. */
static raw_grid *open_raw(const bench *on)
{
    lane *lanes = allocate_or_exit(on->node.members, sizeof *lanes);
    for (int device = 0; device < (int)on->node.members; device++) {
        berth_device_info info;
        command_check(berth_device_query(on->node.machine, device, &info));
        command_check(berth_place_stream(on->node.machine, berth_place_device(device),
                                         &lanes[device].stream));
        lanes[device].cuda_device = info.cuda_device;
    }
    raw_grid *raw = NULL;
    check_cuda(on->cuda->open_raw(lanes, on->node.members, &raw));
    free(lanes);
    return raw;
}

void measure_rows(const bench *on, const char *chosen, row_result results[ROWS])
{
    runner self = {.on = on, .raw = open_raw(on)};
    outcome no_composite = {.ending = ABSENT};
    berth_status status =
        berth_place_composite(on->node.machine, on->node.grid, NULL, &self.composite);
    if (!succeeded(status, &no_composite.why) && status != BERTH_ERROR_UNSUPPORTED)
        command_check(status);

    for (int i = 0; i < ROWS; i++) {
        self.row = &rows[i];
        results[i] = (row_result){.name = self.row->name};
        if (!is_chosen(chosen, self.row->name))
            continue;
        if (self.row->dep_count > 0 && status != BERTH_OK)
            results[i].turn = no_composite;
        else
            measure_row(&self, &results[i]);
    }
    on->cuda->close_raw(self.raw);
}
