/* A recording of each pattern, beside a CUDA graph that is built by hand. */
#include <stdlib.h>

#include "benchmarks/harness/choice.h"
#include "benchmarks/loops/replayer.h"
#include "benchmarks/loops/sections.h"
#include "benchmarks/loops/series.h"
#include "benchmarks/tasks/board.h"
#include "benchmarks/tasks/plan.h"
#include "benchmarks/tasks/rig.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"

enum {
    DEFAULT_TASKS = 2000,
    LAUNCHES = 20 /* in a timed run */
};

typedef struct recorder {
    rig *berth;
    berth_recording *recording;
} recorder;

static const char *open_recorder(const board *data, void **state)
{
    void *berth = NULL;
    require(berth_with_descriptors.open(data, &berth));
    recorder *self = allocate_or_exit(1, sizeof *self);
    self->berth = berth;
    *state = self;
    return NULL;
}

static const char *record(void *state, const workload *tasks, const edges *order)
{
    (void)order;
    recorder *self = state;
    uint64_t recorded = 0;
    command_check(berth_recording_begin(self->berth->context, &self->recording));
    command_check(rig_submit(self->berth, tasks, berth_task_submit, &recorded));
    command_check(berth_recording_end(self->recording));
    return NULL;
}

static const char *run_recording(void *state, uint64_t launches)
{
    const recorder *self = state;
    for (uint64_t i = 0; i < launches; i++)
        command_check(berth_recording_launch(self->recording));
    command_check(berth_context_wait(self->berth->context));
    return NULL;
}

static const char *close_recorder(void *state)
{
    recorder *self = state;
    const char *error = berth_with_descriptors.close(self->berth);
    free(self);
    return error;
}

static const replayer recording_by_berth = {open_recorder, record, run_recording, close_recorder};

typedef enum manner {
    FIRST_RUN,  /* recording, building and one launch */
    QUEUED,     /* one wait after all the launches */
    ONE_BY_ONE, /* a wait after each */
    MANNERS
} manner;

typedef struct entrant {
    const replayer *who;
    board data;
    void *state;
    series times[MANNERS];
} entrant;

static void take_turn(entrant *self, const workload *tasks, const edges *order, manner how)
{
    uint64_t launches = how == FIRST_RUN ? 1 : LAUNCHES, batch = how == QUEUED ? LAUNCHES : 1;
    double start = now();
    if (how == FIRST_RUN)
        require(self->who->record(self->state, tasks, order));
    for (uint64_t done = 0; done < launches; done += batch)
        require(self->who->run(self->state, batch));
    double microseconds = (now() - start) * 1e6 / (double)(launches * tasks->count);

    for (uint64_t done = 0; done < launches; done++)
        board_expect(&self->data, tasks);
    series_add(&self->times[how], microseconds, board_matches(&self->data, tasks->work));
}

static bool report_manners(report *out, entrant *berth, entrant *graph)
{
    static const char *const names[MANNERS] = {"first_run", "queued", "one_by_one"};
    bool sound = true;
    for (manner how = 0; how < MANNERS; how++) {
        report_open(out, names[how]);
        sound &= report_series(out, "berth", &berth->times[how], "us/task");
        sound &= report_series(out, "graph", &graph->times[how], "us/task");
        report_series_ratio(out, "berth", &berth->times[how], "graph", &graph->times[how],
                            (target){how == FIRST_RUN ? NO_TARGET : AT_MOST, 1.15});
        report_close(out);
    }
    return sound;
}

static bool measure_pattern(const agenda *wanted, const workload *tasks, report *out)
{
    entrant entrants[2] = {{.who = &recording_by_berth}}, *end = entrants + 1;
#ifdef HAVE_KERNELS
    if (wanted->where.cuda)
        end++->who = &graph_by_hand;
#endif
    edges order = edges_of(tasks);
    for (entrant *self = entrants; self < end; self++) {
        self->data = board_create(&wanted->where, PATTERN_WORDS);
        require(self->who->open(&self->data, &self->state));
        take_turn(self, tasks, &order, FIRST_RUN);
    }
    for (manner how = QUEUED; how < MANNERS; how++)
        for (uint64_t round = 0; round < wanted->repeats; round++)
            for (entrant *self = entrants; self < end; self++)
                take_turn(self, tasks, &order, how);

    const recorder *berth = entrants[0].state;
    berth_counters counters;
    command_check(berth_context_counters(berth->berth->context, &counters));
    report_count(out, "edges", order.first[tasks->count]);
    report_count(out, "tasks_replayed", counters.tasks_replayed);
    report_count(out, "tasks_in_graphs", counters.tasks_in_graphs);
    for (entrant *self = entrants; self < end; self++) {
        require(self->who->close(self->state));
        board_destroy(&self->data);
    }
    edges_destroy(&order);
    return report_manners(out, &entrants[0], &entrants[1]);
}

bool measure_explicit(const agenda *wanted, report *out)
{
    uint64_t count = wanted->tasks ? wanted->tasks : DEFAULT_TASKS;
    report_count(out, "tasks", count);
    report_count(out, "launches", LAUNCHES);
    bool sound = true;
    for (pattern shape = 0; shape < PATTERNS; shape++) {
        if (!is_chosen(wanted->patterns, pattern_names[shape]))
            continue;
        workload tasks =
            workload_of_pattern(wanted->where.cuda ? WORK_KERNEL : WORK_CPU, count, shape);
        report_open(out, pattern_names[shape]);
        sound &= measure_pattern(wanted, &tasks, out);
        report_close(out);
        workload_destroy(&tasks);
    }
    return sound;
}
