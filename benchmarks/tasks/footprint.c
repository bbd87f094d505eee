#include "benchmarks/tasks/footprint.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks/harness/outcome.h"
#include "benchmarks/tasks/board.h"
#include "benchmarks/tasks/rig.h"
#include "benchmarks/tasks/usage.h"
#include "examples/common/command.h"

enum {
    DEFAULT_TASKS = 100000,
    WEIGHED_DATA = 10000,
    RESIDENT_SAMPLES = 10,
    LIVE_SIZES = 3
};

static const target small_enough = {AT_MOST, 512};
static const double seconds_to_settle = 0.02;
static const double seconds_idle = 0.5;

typedef struct survey {
    const plan *wanted;
    const venue *where;
    report *out;
    uint64_t tasks;
    work real;  /* that touches the data */
    work cheap; /* the cheapest */
    bool verified;
} survey;

static void check(const char *error)
{
    if (error)
        command_fail("%s", error);
}

static rig *open_rig(const board *data)
{
    void *state = NULL;
    check(berth_with_descriptors.open(data, &state));
    return state;
}

static void submit_all(const rig *berth, const workload *tasks)
{
    uint64_t submitted = 0;
    command_check(rig_submit(berth, tasks, berth_task_submit, &submitted));
}

static void wait_and_verify(survey *self, const rig *berth, board *data, work what)
{
    command_check(berth_context_wait(berth->context));
    self->verified &= board_matches(data, what);
}

/* Holds tasks behind leases until the window is full, then lets them run. Returns the heap bytes
 * that each took. */
static double fill_window(survey *self, const rig *berth, board *data, work what, uint64_t count)
{
    workload tasks = workload_of_pattern(what, count, RANDOM);
    berth_place home = data->device ? berth_place_device(0) : berth_place_host();
    berth_lease *leases[PATTERN_WORDS];
    for (size_t i = 0; i < PATTERN_WORDS; i++)
        command_check(berth_data_acquire(berth->data[i], home, BERTH_UPDATE, &leases[i]));

    double before = heap_bytes();
    berth_status status = rig_submit(berth, &tasks, berth_task_try_submit, &tasks.count);
    command_check(status == BERTH_NOT_READY ? BERTH_OK : status);
    /* Berth's threads may yet add to what the tasks hold. */
    sleep_for(seconds_to_settle);
    double bytes = (heap_bytes() - before) / (double)tasks.count;

    for (size_t i = 0; i < PATTERN_WORDS; i++)
        command_check(berth_lease_release(leases[i]));
    board_expect(data, &tasks);
    wait_and_verify(self, berth, data, what);
    workload_destroy(&tasks);
    return bytes;
}

/* Submission is steady once the pools have held a full window of such tasks, and recycled it. */
static allocations count_allocations(survey *self, const rig *berth, board *data)
{
    workload tasks = workload_of_pattern(self->cheap, self->tasks, RANDOM);
    fill_window(self, berth, data, self->cheap, self->tasks);
    submit_all(berth, &tasks);
    allocations_start();
    submit_all(berth, &tasks);
    allocations counted = allocations_stop();
    board_expect(data, &tasks);
    board_expect(data, &tasks);
    wait_and_verify(self, berth, data, self->cheap);
    workload_destroy(&tasks);
    return counted;
}

typedef struct datum_bytes {
    double wrapped, used;
} datum_bytes;

/* Adds data in host memory to the context, and runs a task on each, a few at a time so that pending
 * tasks weigh nothing. The board must outlive the context. */
static datum_bytes weigh_data(survey *self, const rig *berth, board *data)
{
    workload tasks = workload_of_cycle(self->real, data->count, data->count);
    rig more = *berth;
    more.board = data;
    more.data = calloc(data->count, sizeof(berth_data *));
    check(more.data ? NULL : "no memory for the handles of the data");

    double before = heap_bytes();
    command_check(rig_wrap(&more));
    datum_bytes bytes = {.wrapped = (heap_bytes() - before) / data->count};
    workload few = {tasks.work, WEIGHED_DATA / 100, tasks.steps};
    for (; few.steps < tasks.steps + tasks.count; few.steps += few.count)
        check(berth_with_descriptors.run(&more, &few));
    bytes.used = (heap_bytes() - before) / data->count;

    board_expect(data, &tasks);
    wait_and_verify(self, berth, data, self->real);
    free(more.data);
    workload_destroy(&tasks);
    return bytes;
}

static void survey_heap(survey *self)
{
    if (!heap_is_visible()) {
        report_outcome(self->out, "heap", &(outcome){ABSENT, {"a sanitizer has taken it over"}});
        return;
    }
    board data = board_create(self->where, PATTERN_WORDS);
    board first = board_create_on_host(self->where, WEIGHED_DATA);
    board second = board_create_on_host(self->where, WEIGHED_DATA);
    rig *berth = open_rig(&data);

    /* One task starts the device, so that the driver's own memory is not put down to the rest. */
    fill_window(self, berth, &data, self->real, 1);
    double task = fill_window(self, berth, &data, self->real, self->tasks);
    allocations steady = count_allocations(self, berth, &data);
    /* Likewise, the first data pay for streams, pools and staging buffers. */
    weigh_data(self, berth, &first);
    datum_bytes datum = weigh_data(self, berth, &second);

    check(berth_with_descriptors.close(berth));
    board_destroy(&second);
    board_destroy(&first);
    board_destroy(&data);

    report *out = self->out;
    report_open(out, "heap");
    report_open(out, "bytes");
    report_against(out, "pending_task", task, small_enough);
    report_against(out, "wrapped_datum", datum.wrapped, small_enough);
    report_against(out, "used_datum", datum.used, (target){0});
    report_close(out);
    report_open(out, "steady_allocations");
    report_count(out, "tasks", self->tasks);
    report_against(out, "by_caller", (double)steady.by_caller, (target){AT_MOST, 0});
    report_count(out, "by_all_threads", steady.by_all_threads);
    report_close(out);
    report_close(out);
}

/* Submits the workload again and again until `count` tasks have gone in; or runs them serially. */
static void repeat(const workload *tasks, uint64_t count, const rig *berth, board *serially)
{
    for (workload part = *tasks; count > 0; count -= part.count) {
        part.count = count < tasks->count ? count : tasks->count;
        if (berth)
            submit_all(berth, &part);
        else
            board_expect(serially, &part);
    }
}

static void survey_long_run(survey *self, const rig *berth, board *data)
{
    workload tasks = workload_of_pattern(self->cheap, self->tasks, RANDOM);
    uint64_t stretch = (self->wanted->long_run - 1) / RESIDENT_SAMPLES + 1;
    fill_window(self, berth, data, self->cheap, self->tasks);
    /* Otherwise a leak could hide in pages that were freed earlier and are still resident. */
    malloc_trim(0);
    uint64_t resident[RESIDENT_SAMPLES];
    for (size_t i = 0; i < RESIDENT_SAMPLES; i++) {
        repeat(&tasks, stretch, berth, NULL);
        resident[i] = resident_bytes();
    }
    for (size_t i = 0; i < RESIDENT_SAMPLES; i++)
        repeat(&tasks, stretch, NULL, data);
    wait_and_verify(self, berth, data, self->cheap);
    workload_destroy(&tasks);

    report_open(self->out, "resident_after_tasks");
    for (size_t i = 0; i < RESIDENT_SAMPLES; i++) {
        char key[32];
        snprintf(key, sizeof key, "%" PRIu64, (i + 1) * stretch);
        report_bytes(self->out, key, resident[i]);
    }
    double growth = (double)resident[RESIDENT_SAMPLES - 1] - (double)resident[0];
    report_number(self->out, "growth", growth, 12, "B");
    report_close(self->out);
}

static void survey_idling(survey *self)
{
    sleep_for(seconds_to_settle);
    double start = now(), cpu_start = cpu_seconds();
    sleep_for(seconds_idle);
    double share = (cpu_seconds() - cpu_start) / (now() - start);
    report_against(self->out, "idle_percent", 100 * share, (target){AT_MOST, 1});
}

static void survey_one_context(survey *self)
{
    board data = board_create(self->where, PATTERN_WORDS);
    rig *berth = open_rig(&data);
    survey_long_run(self, berth, &data);
    survey_idling(self);
    check(berth_with_descriptors.close(berth));
    board_destroy(&data);
}

static figure time_cycle(survey *self, rig *berth, board *data, uint64_t count, uint32_t words)
{
    trial what = {.tasks = workload_of_cycle(self->cheap, count, words)};
    figure time = {0};
    check(board_time(data, &berth_with_descriptors, berth, &what, self->wanted->repeats, &time));
    self->verified &= time.verified;
    workload_destroy(&what.tasks);
    return time;
}

static void report_growth(report *out, const char *key, const uint32_t *sizes, const figure *times)
{
    report_open(out, key);
    for (size_t i = 0; i < LIVE_SIZES; i++) {
        char size[32];
        snprintf(size, sizeof size, "%" PRIu32, sizes[i]);
        report_figure(out, size, &times[i], "us/task");
    }
    report_ratio(out, "most", &times[LIVE_SIZES - 1], "fewest", &times[0], (target){0});
    report_close(out);
}

/* A sweep over all of the data includes their cache misses. A small working set shows whether the
 * others cost anything by merely existing. */
static void survey_live_data(survey *self)
{
    uint32_t most = (uint32_t)self->wanted->live_data;
    const uint32_t sizes[LIVE_SIZES] = {most / 100, most / 10, most};
    figure sweep[LIVE_SIZES], working_set[LIVE_SIZES];
    for (size_t i = 0; i < LIVE_SIZES; i++) {
        board data = board_create(self->where, sizes[i]);
        rig *berth = open_rig(&data);
        sweep[i] = time_cycle(self, berth, &data, most, sizes[i]);
        working_set[i] = time_cycle(self, berth, &data, self->tasks, INDEPENDENT_WORDS);
        check(berth_with_descriptors.close(berth));
        board_destroy(&data);
    }
    report_open(self->out, "live_data");
    report_growth(self->out, "all_in_order", sizes, sweep);
    report_growth(self->out, "working_set", sizes, working_set);
    report_close(self->out);
}

bool footprint(const char *name, const plan *wanted, const venue *where, report *out)
{
    survey self = {
        .wanted = wanted,
        .where = where,
        .out = out,
        .tasks = wanted->tasks ? wanted->tasks : DEFAULT_TASKS,
        .real = where->cuda ? WORK_KERNEL : WORK_CPU,
        .cheap = where->cuda ? WORK_EMPTY : WORK_CPU,
        .verified = true,
    };
    report_open(out, name);
    survey_heap(&self);
    survey_one_context(&self);
    survey_live_data(&self);
    report_flag(out, "verified", self.verified);
    report_outcome(out, "berth", &(outcome){self.verified ? FINISHED : FAILED, {WRONG_RESULT}});
    report_close(out);
    return self.verified;
}
