/* Programs that make no recording calls: what automatic replay gains where tasks repeat, and what
 * it costs where they do not. Every run has a context of its own, which has seen none of them. */
#include "benchmarks/harness/choice.h"
#include "benchmarks/loops/sections.h"
#include "benchmarks/loops/series.h"
#include "benchmarks/tasks/board.h"
#include "benchmarks/tasks/plan.h"
#include "benchmarks/tasks/rig.h"
#include "examples/common/command.h"

enum {
    REPEATED_TASKS = 1000000,
    UNREPEATED_KERNELS = 10000,
    UNREPEATED_EMPTY_TASKS = 100000
};

static double microseconds_since(double start, const workload *tasks)
{
    return (now() - start) * 1e6 / (double)tasks->count;
}

static bool came_out_right(board *data, const workload *tasks)
{
    board_expect(data, tasks);
    return board_matches(data, tasks->work);
}

static berth_counters counters_of(const rig *berth)
{
    berth_counters counters;
    command_check(berth_context_counters(berth->context, &counters));
    return counters;
}

/* The time includes making the context or stream. Returns the contender's state. */
static void *run_afresh(const contender *who, board *data, const workload *tasks, series *times)
{
    void *state = NULL;
    double start = now();
    require(who->open(data, &state));
    require(who->run(state, tasks));
    double microseconds = microseconds_since(start, tasks);
    series_add(times, microseconds, came_out_right(data, tasks));
    return state;
}

static void run_again(const contender *who, void *state, board *data, const workload *tasks,
                      series *times)
{
    double start = now();
    require(who->run(state, tasks));
    double microseconds = microseconds_since(start, tasks);
    series_add(times, microseconds, came_out_right(data, tasks));
}

bool measure_automatic(const agenda *wanted, report *out)
{
    const cuda_kit *cuda = wanted->where.cuda;
    workload tasks = workload_of_pattern(cuda ? WORK_KERNEL : WORK_CPU,
                                         wanted->tasks ? wanted->tasks : REPEATED_TASKS, STENCIL);
    /* As in a loop over two rows, the arguments come round when the data do. */
    for (uint64_t i = 0; i < tasks.count; i++)
        tasks.steps[i].salt = (uint32_t)(i % (2 * STENCIL_WIDTH)) + 1;

    const contender *berth = &berth_with_auto_replay;
    board data = board_create(&wanted->where, PATTERN_WORDS);
    series first = {0}, second = {0}, raw = {0};
    berth_counters counters = {0};
    /* The raw loop takes seconds, and varies little. */
    for (uint64_t round = 0; round < wanted->repeats; round += 3) {
        void *state = run_afresh(berth, &data, &tasks, &first);
        counters = counters_of(state);
        run_again(berth, state, &data, &tasks, &second);
        require(berth->close(state));
        if (cuda)
            require(cuda->raw.close(run_afresh(&cuda->raw, &data, &tasks, &raw)));
    }

    report_count(out, "tasks", tasks.count);
    report_count(out, "tasks_in_graphs", counters.tasks_in_graphs);
    report_count(out, "graphs_built", counters.graphs_built);
    bool sound = report_series(out, "berth", &first, "us/task");
    sound &= report_series(out, "berth_again", &second, "us/task");
    sound &= report_series(out, "raw", &raw, "us/task");
    report_series_ratio(out, "raw", &raw, "berth", &first,
                        (target){tasks.count == REPEATED_TASKS ? AT_LEAST : NO_TARGET, 3});
    report_series_ratio(out, "raw", &raw, "berth_again", &second, (target){0});
    board_destroy(&data);
    workload_destroy(&tasks);
    return sound;
}

/* No two steps of a workload have the same argument. Its first half warms each context up. */
static bool compare_on_and_off(const agenda *wanted, const workload *all, report *out)
{
    const contender *const entrants[2] = {&berth_with_auto_replay, &berth_with_descriptors};
    const workload warm_up = {all->work, all->count / 2, all->steps};
    const workload timed = {all->work, all->count / 2, all->steps + all->count / 2};
    board data = board_create(&wanted->where, PATTERN_WORDS);
    series first[2] = {0}, times[2] = {0};
    uint64_t replayed = 0;
    for (uint64_t turn = 0; turn < 2 * wanted->repeats; turn++) {
        uint64_t which = (turn + turn / 2) % 2; /* each goes first in every other round */
        void *state = run_afresh(entrants[which], &data, &warm_up, &first[which]);
        run_again(entrants[which], state, &data, &timed, &times[which]);
        times[which].wrong |= first[which].wrong;
        replayed += counters_of(state).tasks_replayed;
        require(entrants[which]->close(state));
    }
    board_destroy(&data);

    report_count(out, "tasks_replayed", replayed);
    bool sound = report_series(out, "on", &times[0], "us/task");
    sound &= report_series(out, "off", &times[1], "us/task");
    report_series_ratio(out, "on", &times[0], "off", &times[1],
                        (target){wanted->where.cuda ? AT_MOST : NO_TARGET, 1.05});
    return sound;
}

static bool measure_work(const agenda *wanted, const char *name, work what, uint64_t count,
                         report *out)
{
    count = wanted->tasks ? wanted->tasks : count;
    report_open(out, name);
    report_count(out, "tasks", count);
    bool sound = true;
    for (pattern shape = 0; shape < PATTERNS; shape++) {
        if (!is_chosen(wanted->patterns, pattern_names[shape]))
            continue;
        workload tasks = workload_of_pattern(what, 2 * count, shape);
        report_open(out, pattern_names[shape]);
        sound &= compare_on_and_off(wanted, &tasks, out);
        report_close(out);
        workload_destroy(&tasks);
    }
    report_close(out);
    return sound;
}

bool measure_unrepeated(const agenda *wanted, report *out)
{
    if (!wanted->where.cuda)
        return measure_work(wanted, "cpu", WORK_CPU, UNREPEATED_EMPTY_TASKS, out);
    bool sound = measure_work(wanted, "kernel", WORK_KERNEL, UNREPEATED_KERNELS, out);
    sound &= measure_work(wanted, "empty", WORK_EMPTY, UNREPEATED_EMPTY_TASKS, out);
    return sound;
}
