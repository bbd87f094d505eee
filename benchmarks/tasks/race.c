#include "benchmarks/tasks/race.h"

#include <stddef.h>

#include "benchmarks/harness/choice.h"
#include "benchmarks/harness/module.h"
#include "benchmarks/harness/outcome.h"
#include "benchmarks/tasks/board.h"
#include "benchmarks/tasks/isolate.h"
#include "benchmarks/tasks/rig.h"

typedef enum entrant {
    BERTH,
    BERTH_BODY,
    RAW,
    CUDASTF,
    GCC_OPENMP,
    LLVM_OPENMP,
    STARPU,
    ENTRANTS
} entrant;

static const struct {
    const char *name;
    module module;
} entrants[ENTRANTS] = {
    [BERTH] = {.name = "berth"},
    [BERTH_BODY] = {.name = "berth_body"},
    [RAW] = {.name = "raw"},
    [CUDASTF] = {"cudastf", {"overhead-cudastf.so", "nvcc and the option -Dcccl"}},
    [GCC_OPENMP] = {"gcc_openmp", {"overhead-gcc-openmp.so", "gcc and libgomp"}},
    [LLVM_OPENMP] = {"llvm_openmp", {"overhead-llvm-openmp.so", "clang and libomp"}},
    [STARPU] = {"starpu", {"overhead-starpu.so", "StarPU"}},
};

typedef struct ratio {
    entrant top, bottom;
    bound bound;
    double limit;
    double limit_with_sources; /* if it differs */
} ratio;

enum {
    MOST_RATIOS = 3
};

typedef struct section {
    const char *name;
    uint64_t tasks;
    const char *only_pattern; /* then neither it nor the number of tasks can be chosen */
    work work;
    bool one_by_one;
    ratio ratios[MOST_RATIOS]; /* those that they name take part */
} section;

static const section sections[] = {
    {.name = "cpu",
     .tasks = 100000,
     .work = WORK_CPU,
     .ratios = {{BERTH, GCC_OPENMP, AT_MOST, .limit = 1},
                {BERTH, LLVM_OPENMP, AT_MOST, .limit = 1},
                {BERTH, STARPU, .bound = NO_TARGET}}},
    {.name = "empty",
     .tasks = 20000,
     .work = WORK_EMPTY,
     .ratios = {{CUDASTF, BERTH, AT_LEAST, .limit = 10}}},
    {.name = "kernel",
     .tasks = 20000,
     .work = WORK_KERNEL,
     .ratios = {{BERTH, RAW, AT_MOST, .limit = 1.1, .limit_with_sources = 1.3},
                {BERTH_BODY, RAW, AT_MOST, .limit = 1.1, .limit_with_sources = 1.3},
                {CUDASTF, BERTH, .bound = NO_TARGET}}},
    {.name = "latency",
     .tasks = 1000,
     .only_pattern = "chain",
     .work = WORK_KERNEL,
     .one_by_one = true,
     .ratios = {{BERTH, RAW, AT_MOST, .limit = 1.5},
                {BERTH_BODY, RAW, AT_MOST, .limit = 1.5},
                {CUDASTF, BERTH, .bound = NO_TARGET}}},
    {.name = "overlap",
     .tasks = INDEPENDENT_WORDS,
     .only_pattern = "independent",
     .work = WORK_SLOW_KERNEL,
     .ratios = {{RAW, BERTH, AT_LEAST, .limit = 4},
                {RAW, BERTH_BODY, AT_LEAST, .limit = 4},
                {CUDASTF, BERTH, .bound = NO_TARGET}}},
};

enum {
    SECTIONS = sizeof sections / sizeof *sections
};

/* One contender's share of a race. */
typedef struct turn {
    const plan *wanted;
    const venue *where;
    entrant who;
    outcome outcome;
    figure figures[SECTIONS][PATTERNS];
} turn;

static bool is_held(const section *event, const plan *wanted, bool on_gpu)
{
    return on_gpu == (event->work != WORK_CPU) && is_chosen(wanted->sections, event->name);
}

static bool has_pattern(const section *event, const plan *wanted, pattern shape)
{
    const char *patterns = event->only_pattern ? event->only_pattern : wanted->patterns;
    return is_chosen(patterns, pattern_names[shape]);
}

static uint64_t task_count(const section *event, const plan *wanted)
{
    return wanted->tasks && !event->only_pattern ? wanted->tasks : event->tasks;
}

static bool takes_part(const turn *self, const section *event)
{
    if (!is_held(event, self->wanted, self->where->cuda))
        return false;
    if (self->who == BERTH)
        return true;
    for (const ratio *pair = event->ratios; pair < event->ratios + MOST_RATIOS; pair++)
        if (pair->top == self->who || pair->bottom == self->who)
            return is_chosen(self->wanted->peers, entrants[self->who].name);
    return false;
}

static bool has_work(const turn *self)
{
    for (size_t s = 0; s < SECTIONS; s++)
        if (takes_part(self, &sections[s]))
            return true;
    return false;
}

static const contender *find_contender(turn *self)
{
    switch (self->who) {
    case BERTH:
        return &berth_with_descriptors;
    case BERTH_BODY:
        return &berth_with_bodies;
    case RAW:
        return &self->where->cuda->raw;
    default:
        return module_load(&entrants[self->who].module, &self->outcome.why);
    }
}

/* A contender that has been opened. */
typedef struct runner {
    turn *turn;
    board data;
    attempt made;
    bool stopped; /* by an error */
} runner;

static void run_pattern(runner *runners, size_t count, size_t s, pattern shape)
{
    const section *event = &sections[s];
    const plan *wanted = runners->turn->wanted;
    runner *running[ENTRANTS];
    rival rivals[ENTRANTS];
    size_t field = 0;
    for (runner *each = runners; each < runners + count; each++)
        if (!each->stopped && takes_part(each->turn, event)) {
            rivals[field] = board_rival(&each->made, &each->turn->figures[s][shape]);
            running[field++] = each;
        }
    if (field == 0 || !has_pattern(event, wanted, shape))
        return;

    trial what = {workload_of_pattern(event->work, task_count(event, wanted), shape),
                  event->one_by_one};
    for (size_t i = 0; i < field; i++)
        running[i]->made.what = what;
    figure_measure_in_turns(rivals, field, wanted->repeats);
    for (size_t i = 0; i < field; i++) {
        const char *error = rivals[i].error;
        running[i]->stopped = error;
        if (!error) {
            board_verify(&running[i]->made, rivals[i].result);
            error = rivals[i].result->verified ? NULL : WRONG_RESULT;
        }
        outcome_note(&running[i]->turn->outcome, error);
    }
    workload_destroy(&what.tasks);
}

static bool open_runner(runner *self, turn *whose)
{
    const contender *who = find_contender(whose);
    if (!who) {
        whose->outcome.ending = ABSENT;
        return false;
    }
    *self = (runner){.turn = whose,
                     .data = board_create(whose->where, PATTERN_WORDS),
                     .made = {.data = &self->data, .who = who}};
    const char *error = who->open(&self->data, &self->made.state);
    outcome_note(&whose->outcome, error);
    if (error)
        board_destroy(&self->data);
    return !error;
}

static void run_together(turn *turns, size_t count)
{
    runner runners[ENTRANTS];
    size_t opened = 0;
    for (turn *each = turns; each < turns + count; each++)
        opened += has_work(each) && open_runner(&runners[opened], each);
    for (size_t s = 0; opened && s < SECTIONS; s++)
        for (pattern shape = 0; shape < PATTERNS; shape++)
            run_pattern(runners, opened, s, shape);
    for (runner *each = runners; each < runners + opened; each++) {
        outcome_note(&each->turn->outcome, each->made.who->close(each->made.state));
        board_destroy(&each->data);
    }
}

static void run_alone(void *subject)
{
    run_together(subject, 1);
}

static void report_pattern(report *out, const turn *turns, size_t s, pattern shape)
{
    report_open(out, pattern_names[shape]);
    for (entrant who = 0; who < ENTRANTS; who++)
        if (turns[who].figures[s][shape].runs)
            report_figure(out, entrants[who].name, &turns[who].figures[s][shape], "us/task");

    const ratio *ratios = sections[s].ratios;
    for (const ratio *pair = ratios; pair < ratios + MOST_RATIOS; pair++) {
        if (pair->top == pair->bottom)
            break;
        bool differs = (shape == STENCIL || shape == RANDOM) && pair->limit_with_sources > 0;
        report_ratio(out, entrants[pair->top].name, &turns[pair->top].figures[s][shape],
                     entrants[pair->bottom].name, &turns[pair->bottom].figures[s][shape],
                     (target){pair->bound, differs ? pair->limit_with_sources : pair->limit});
    }
    report_close(out);
}

static bool report_section(report *out, const plan *wanted, const turn *turns, size_t s)
{
    const section *event = &sections[s];
    bool sound = true;
    report_open(out, event->name);
    report_count(out, "tasks", task_count(event, wanted));
    for (entrant who = 0; who < ENTRANTS; who++)
        if (takes_part(&turns[who], event))
            sound &= report_outcome(out, entrants[who].name, &turns[who].outcome);
    for (pattern shape = 0; shape < PATTERNS; shape++)
        if (has_pattern(event, wanted, shape))
            report_pattern(out, turns, s, shape);
    report_close(out);
    return sound;
}

bool race_needs_gpu(const plan *wanted)
{
    for (size_t s = 0; s < SECTIONS; s++)
        if (is_held(&sections[s], wanted, true))
            return true;
    return false;
}

bool race(const plan *wanted, const venue *where, report *out)
{
    turn turns[ENTRANTS];
    for (entrant who = 0; who < ENTRANTS; who++) {
        turn *self = &turns[who];
        *self = (turn){.wanted = wanted, .where = where, .who = who};
        if (!where->cuda && has_work(self) &&
            !isolate(run_alone, self, sizeof *self, &self->outcome.why))
            self->outcome.ending = FAILED;
    }
    /* CUDA does not survive a fork, and the contenders for a GPU keep no idle thread busy. */
    if (where->cuda)
        run_together(turns, ENTRANTS);

    bool sound = true;
    for (size_t s = 0; s < SECTIONS; s++)
        if (is_held(&sections[s], wanted, where->cuda))
            sound &= report_section(out, wanted, turns, s);
    return sound;
}
