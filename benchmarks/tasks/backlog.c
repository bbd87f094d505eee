#include "benchmarks/tasks/backlog.h"

#include <berth/berth.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "benchmarks/harness/machine.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"

enum {
    DATUM_BYTES = 256, /* the least that an instance takes */
    TASKS_PER_CENSUS = 2048
};

/* A simulated kernel of no length would empty the window whenever it filled. */
static const double BRIEF_KERNEL = 10e-6;

typedef struct session {
    const backlog *trial;
    berth_context *context;
    berth_exec on;
    berth_cost cost;
    clockid_t clock;
    berth_data **data;
    berth_lease **leases;
    /* Bodies leave the data alone and update these, which shows whether their order was right. */
    word *shadow, *expected;
    bool verified;
    double steady_seconds; /* of the last run, between filling the window and draining it */
    double pending;
    uint64_t censuses;
} session;

typedef struct errand {
    word *shadow;
    const step *step;
} errand;

static berth_status update_shadow(berth_task *task)
{
    const errand *args = berth_task_args(task);
    apply_step(args->shadow, args->step);
    return BERTH_OK;
}

static void submit(const session *self, const step *task)
{
    static const berth_kind kind = {.name = "empty", .cuda = update_shadow, .cpu = update_shadow};
    berth_dep deps[SOURCES + 1];
    for (uint32_t i = 0; i < task->source_count; i++)
        deps[i] = berth_read(self->data[task->source[i]]);
    deps[task->source_count] = berth_update(self->data[task->target]);
    errand args = {self->shadow, task};
    command_check(BERTH_SUBMIT(self->context, .kind = &kind, .on = self->on, BERTH_ARGS(args),
                               .deps = deps, .dep_count = task->source_count + 1,
                               .cost = self->cost));
}

static berth_counters counters_of(const session *self)
{
    berth_counters counters;
    command_check(berth_context_counters(self->context, &counters));
    return counters;
}

static void count_pending(session *self)
{
    berth_counters so_far = counters_of(self);
    uint64_t started = so_far.tasks_on_device + so_far.tasks_on_host;
    self->pending += (double)so_far.tasks_submitted - (double)started;
    self->censuses++;
}

static void hold_data(const session *self)
{
    for (uint32_t i = 0; i < self->trial->words; i++)
        command_check(
            berth_data_acquire(self->data[i], berth_place_host(), BERTH_UPDATE, &self->leases[i]));
}

static void release_data(const session *self)
{
    for (uint32_t i = 0; i < self->trial->words; i++)
        command_check(berth_lease_release(self->leases[i]));
}

static const char *time_tasks(void *subject, double *microseconds)
{
    session *self = subject;
    const workload *tasks = &self->trial->tasks;
    uint64_t window = self->trial->window;
    hold_data(self);
    double start = now_by(self->clock);
    for (uint64_t i = 0; i < window; i++)
        submit(self, &tasks->steps[i]);
    count_pending(self);
    release_data(self);

    double filled = now_by(self->clock);
    for (uint64_t i = window; i < tasks->count; i++) {
        submit(self, &tasks->steps[i]);
        if ((tasks->count - 1 - i) % TASKS_PER_CENSUS == 0)
            count_pending(self);
    }
    self->steady_seconds = now_by(self->clock) - filled;
    command_check(berth_context_wait(self->context));
    *microseconds = 1e6 * (now_by(self->clock) - start) / (double)tasks->count;

    for (uint64_t i = 0; i < tasks->count; i++)
        apply_step(self->expected, &tasks->steps[i]);
    self->verified &= memcmp(self->shadow, self->expected, self->trial->words * sizeof(word)) == 0;
    return NULL;
}

static void open_context(session *self, char *homes)
{
    const backlog *trial = self->trial;
    berth_machine_info info;
    command_check(berth_machine_query(NULL, &info));
    self->on = info.devices > 0 ? berth_exec_device(0) : berth_exec_host();
    bool simulated = strcmp(info.driver, "sim") == 0;
    self->cost.seconds = simulated && trial->hint == 0 ? BRIEF_KERNEL : trial->hint;
    /* One thread runs a simulation, so its own clock leaves out the rest of the machine. */
    self->clock = simulated ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
    berth_context_desc desc = {.device_budget = (uint64_t)trial->room * DATUM_BYTES,
                               .window = trial->window,
                               .auto_replay = BERTH_OFF};
    command_check(create_context(desc, &self->context));
    for (uint64_t i = 0; i < trial->words; i++)
        command_check(berth_data_wrap(self->context, homes + i * DATUM_BYTES,
                                      BERTH_SHAPE(char, DATUM_BYTES), &self->data[i]));
}

backlog_result backlog_measure(const backlog *trial)
{
    session self = {.trial = trial,
                    .data = allocate_or_exit(trial->words, sizeof(berth_data *)),
                    .leases = allocate_or_exit(trial->words, sizeof(berth_lease *)),
                    .shadow = allocate_or_exit(trial->words, sizeof(word)),
                    .expected = allocate_or_exit(trial->words, sizeof(word)),
                    .verified = true};
    berth_resource *host = NULL;
    berth_buffer homes;
    command_check(berth_place_resource(NULL, berth_place_host(), &host));
    command_check(berth_buffer_create(host, trial->words, DATUM_BYTES, &homes));
    memset(homes.address, 0, homes.bytes);
    open_context(&self, homes.address);

    backlog_result result = {.time = figure_measure_or_exit(time_tasks, &self, trial->repeats)};
    berth_counters totals = counters_of(&self);
    result.time.verified = self.verified;
    result.steady_time = 1e6 * self.steady_seconds / (double)(trial->tasks.count - trial->window);
    result.share = self.pending / (double)self.censuses / (double)trial->window;
    result.copies_per_task = (double)totals.copies / (double)totals.tasks_submitted;

    command_check(berth_context_destroy(self.context));
    command_check(berth_buffer_destroy(&homes));
    free(self.expected);
    free(self.shadow);
    free(self.leases);
    free(self.data);
    return result;
}
