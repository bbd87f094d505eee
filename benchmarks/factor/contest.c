#include "benchmarks/factor/contest.h"

#include <inttypes.h>
#include <stdio.h>

#include "benchmarks/factor/replayed.h"
#include "benchmarks/harness/choice.h"
#include "benchmarks/harness/machine.h"
#include "benchmarks/harness/module.h"
#include "benchmarks/harness/outcome.h"
#include "examples/common/command.h"
#include "examples/tiled/check.h"
#include "examples/tiled/cholesky.h"

/* Contenders take turns, so Berth needs only one state. */
static struct {
    berth_context *context;
    tiled_matrix *matrix;
    uint64_t budget;              /* zero leaves it to the settings */
    berth_counters before, after; /* the latest run */
    failure why;
} berth;

static const char *error_of(berth_status status)
{
    return status == BERTH_OK ? NULL : berth_last_error();
}

static const char *open_berth(tiled_matrix *matrix, void **state)
{
    (void)state;
    berth.matrix = matrix;
    berth_context_desc desc = {.device_budget = berth.budget};
    return error_of(create_context(desc, &berth.context));
}

static const char *count_before(void *state)
{
    (void)state;
    return error_of(berth_context_counters(berth.context, &berth.before));
}

static const char *count_after(void *state)
{
    (void)state;
    return error_of(berth_context_counters(berth.context, &berth.after));
}

static const char *factor_berth(void *state)
{
    (void)state;
    return cholesky_factor(berth.context, berth.matrix, &berth.why) ? NULL : berth.why.message;
}

static const char *close_berth(void *state)
{
    (void)state;
    return error_of(berth_context_destroy(berth.context));
}

static const solver berth_solver = {open_berth, count_before, factor_berth, count_after,
                                    close_berth};

typedef enum entrant {
    BERTH,
    BERTH_REPLAY,
    CUDASTF,
    CUSOLVER,
    CUSOLVER_RESIDENT,
    LAPACK,
    ENTRANTS
} entrant;

static const struct {
    const char *name;
    module module;
    size_t index; /* among the solvers that the module exports */
} entrants[ENTRANTS] = {
    [BERTH] = {.name = "berth"},
    [BERTH_REPLAY] = {.name = "berth_replay"},
    [CUDASTF] = {"cudastf", {"cholesky-cudastf.so", "nvcc, cuSOLVER and the option -Dcccl"}, 0},
    [CUSOLVER] = {"cusolver", {"cholesky-cusolver.so", "cuSOLVER"}, 0},
    [CUSOLVER_RESIDENT] = {"cusolver_resident", {"cholesky-cusolver.so", "cuSOLVER"}, 1},
    [LAPACK] = {"lapack", {"cholesky-lapack.so", "LAPACKE"}, 0},
};

typedef struct turn {
    tiled_matrix *matrix;
    factor_check *check;
    const solver *who;
    void *state;
    outcome outcome;
    figure time;
    double first_seconds; /* of the warm-up */
} turn;

/* Null for a peer that was left out, or one that is absent: then the outcome says why. */
static const solver *find_solver(const contest *rules, const problem *sizes, entrant who,
                                 outcome *missing)
{
    if (who == BERTH)
        return &berth_solver;
    if (who == BERTH_REPLAY)
        return sizes->replayed ? &replayed_solver : NULL;
    /* Beside a GPU, LAPACK would take most of the time, so there it must be asked for. */
    bool by_default = who != LAPACK || rules->no_gpu;
    if (rules->peers ? !is_chosen(rules->peers, entrants[who].name) : !by_default)
        return NULL;

    const solver *solvers = NULL;
    bool budgeted = rules->has_budget || sizes->budget;
    if (who != LAPACK && rules->no_gpu)
        failure_set(&missing->why, "%s", rules->no_gpu);
    else if (budgeted && (who == CUDASTF || who == CUSOLVER))
        failure_set(&missing->why, "it cannot be held to a budget");
    else
        solvers = module_load(&entrants[who].module, &missing->why);
    if (solvers)
        return &solvers[entrants[who].index];
    missing->ending = ABSENT;
    return NULL;
}

static const char *time_factor(void *subject, double *seconds)
{
    turn *self = subject;
    /* That one keeps the tiles wrapped, so it fills them itself. */
    if (self->who != &replayed_solver)
        tiled_matrix_generate(self->matrix);
    const char *error = self->who->prepare ? self->who->prepare(self->state) : NULL;
    if (error)
        return error;

    double start = now();
    error = self->who->factor(self->state);
    *seconds = now() - start;
    if (self->first_seconds == 0)
        self->first_seconds = *seconds;

    if (!error && self->who->collect)
        error = self->who->collect(self->state);
    factor_quality quality;
    failure why;
    if (!error && !factor_check_run(self->check, self->matrix, &quality, &why))
        outcome_note(&self->outcome, why.message);
    return error;
}

static void take_turn(turn *self, uint64_t repeats)
{
    const char *error = self->who->open(self->matrix, &self->state);
    outcome_note(&self->outcome, error);
    if (error)
        return;
    outcome_note(&self->outcome, figure_measure(time_factor, self, repeats, &self->time));
    self->time.verified = self->outcome.ending == FINISHED;
    outcome_note(&self->outcome, self->who->close(self->state));
}

static void report_traffic(report *out)
{
    report_bytes(out, "bytes_up", berth.after.bytes_up - berth.before.bytes_up);
    report_bytes(out, "bytes_down", berth.after.bytes_down - berth.before.bytes_down);
    report_bytes(out, "peak_device_bytes", berth.after.peak_device_bytes);
}

static void report_ratios(report *out, const problem *sizes, const turn *turns)
{
    const figure *own = &turns[BERTH].time;
    for (entrant peer = CUDASTF; peer < ENTRANTS; peer++)
        if (peer != CUSOLVER_RESIDENT)
            report_ratio(out, entrants[peer].name, &turns[peer].time, "berth", own,
                         peer == CUDASTF ? sizes->over_cudastf : (target){0});
    const figure *replayed = &turns[BERTH_REPLAY].time;
    const char *replayed_name = entrants[BERTH_REPLAY].name;
    report_ratio(out, "berth", own, replayed_name, replayed, (target){0});
    report_ratio(out, entrants[CUDASTF].name, &turns[CUDASTF].time, replayed_name, replayed,
                 sizes->replayed_over_cudastf);
    bool within_budget = !sizes->budget || berth.after.peak_device_bytes <= sizes->budget;
    report_ratio(out, "berth", own, entrants[CUSOLVER_RESIDENT].name,
                 &turns[CUSOLVER_RESIDENT].time, within_budget ? sizes->of_resident : (target){0});
}

static bool report_turns(report *out, const problem *sizes, const turn *turns)
{
    char key[64];
    snprintf(key, sizeof key, "n%" PRIu64 "_tile%" PRIu64, sizes->n, sizes->tile);
    report_open(out, key);
    report_count(out, "n", sizes->n);
    report_count(out, "tile", sizes->tile);
    if (berth.budget)
        report_bytes(out, "budget", berth.budget);
    bool sound = true;
    for (entrant who = 0; who < ENTRANTS; who++) {
        if (turns[who].outcome.ending == FINISHED)
            report_figure(out, entrants[who].name, &turns[who].time, "s");
        sound &= report_outcome(out, entrants[who].name, &turns[who].outcome);
    }
    if (turns[BERTH].outcome.ending == FINISHED)
        report_traffic(out);
    if (turns[BERTH_REPLAY].outcome.ending == FINISHED)
        report_replay(out, turns[BERTH_REPLAY].first_seconds);
    report_ratios(out, sizes, turns);
    report_close(out);
    return sound;
}

bool contest_run(const contest *rules, const problem *sizes, report *out)
{
    tiled_matrix matrix;
    factor_check *check = NULL;
    failure why;
    if (!tiled_matrix_create(NULL, sizes->n, sizes->tile, &matrix, &why))
        command_fail("%s", why.message);
    tiled_matrix_generate(&matrix);
    if (!factor_check_create(&matrix, &check, &why))
        command_fail("%s", why.message);

    berth.budget = rules->has_budget ? 0 : sizes->budget;
    turn turns[ENTRANTS];
    for (entrant who = 0; who < ENTRANTS; who++) {
        turn *self = &turns[who];
        *self = (turn){.matrix = &matrix, .check = check};
        self->who = find_solver(rules, sizes, who, &self->outcome);
        if (self->who)
            take_turn(self, rules->repeats);
    }
    factor_check_destroy(check);
    tiled_matrix_destroy(&matrix);
    return report_turns(out, sizes, turns);
}
