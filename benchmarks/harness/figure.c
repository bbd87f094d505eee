#include "benchmarks/harness/figure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "examples/common/command.h"

enum {
    FEWEST_RUNS = 3,
    MOST_RUNS = 25
};

static const double seconds_per_figure = 0.4;

double now(void)
{
    return now_by(CLOCK_MONOTONIC);
}

double now_by(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void sleep_for(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void figure_summarise(double *samples, uint64_t runs, figure *result)
{
    qsort(samples, runs, sizeof *samples, ascending);
    result->runs = runs;
    result->median = (samples[(runs - 1) / 2] + samples[runs / 2]) / 2;
    result->min = samples[0];
    result->max = samples[runs - 1];
}

/* Returns whether any is still running. */
static bool take_round(rival *rivals, size_t count, double *samples, uint64_t stride)
{
    bool some = false;
    for (size_t i = 0; i < count; i++) {
        if (!rivals[i].error)
            rivals[i].error = rivals[i].take(rivals[i].subject, &samples[i * stride]);
        some |= !rivals[i].error;
    }
    return some;
}

void figure_measure_in_turns(rival *rivals, size_t count, uint64_t repeats)
{
    uint64_t fewest = repeats ? repeats : FEWEST_RUNS;
    uint64_t most = repeats ? repeats : MOST_RUNS;
    double *samples = calloc(most, count * sizeof *samples);
    for (size_t i = 0; !samples && i < count; i++)
        rivals[i].error = "no memory for that many repeats";

    bool running = samples && take_round(rivals, count, samples, most);
    double deadline = now() + seconds_per_figure * (double)count;
    uint64_t runs = 0;
    while (running && runs < most && (runs < fewest || now() < deadline))
        running = take_round(rivals, count, samples + runs++, most);
    for (size_t i = 0; running && i < count; i++)
        if (!rivals[i].error)
            figure_summarise(samples + i * most, runs, rivals[i].result);
    free(samples);
}

const char *figure_measure(sampler *take, void *subject, uint64_t repeats, figure *result)
{
    rival alone = {.take = take, .subject = subject, .result = result};
    figure_measure_in_turns(&alone, 1, repeats);
    return alone.error;
}

figure figure_measure_or_exit(sampler *take, void *subject, uint64_t repeats)
{
    figure result = {.verified = true};
    const char *error = figure_measure(take, subject, repeats, &result);
    if (error)
        command_fail("%s", error);
    return result;
}

void report_figure(report *out, const char *key, const figure *measured, const char *unit)
{
    if (!out->json) {
        char line[128];
        snprintf(line, sizeof line, "%#.3g %s (%#.3g to %#.3g)%s", measured->median, unit,
                 measured->min, measured->max, measured->verified ? "" : " WRONG RESULT");
        report_text(out, key, line);
        return;
    }
    report_open(out, key);
    report_number(out, "median", measured->median, 0, NULL);
    report_number(out, "min", measured->min, 0, NULL);
    report_number(out, "max", measured->max, 0, NULL);
    report_text(out, "unit", unit);
    report_count(out, "runs", measured->runs);
    report_flag(out, "verified", measured->verified);
    report_close(out);
}

void report_against(report *out, const char *key, double value, target goal)
{
    bool at_most = goal.bound == AT_MOST;
    bool met = at_most ? value <= goal.limit : value >= goal.limit;
    if (!out->json) {
        char verdict[64];
        snprintf(verdict, sizeof verdict, "(target at %s %g: %s)", at_most ? "most" : "least",
                 goal.limit, met ? "met" : "MISSED");
        /* A near miss must not be rounded to the limit. */
        bool is_close = fabs(value - goal.limit) < 0.01 * goal.limit;
        report_number(out, key, value, value < 100 && !is_close ? 3 : 5,
                      goal.bound ? verdict : NULL);
        return;
    }
    report_open(out, key);
    report_number(out, "value", value, 0, NULL);
    if (goal.bound) {
        report_number(out, at_most ? "at_most" : "at_least", goal.limit, 0, NULL);
        report_flag(out, "met", met);
    }
    report_close(out);
}

void report_ratio(report *out, const char *top_name, const figure *top, const char *bottom_name,
                  const figure *bottom, target goal)
{
    if (!top->verified || !bottom->verified)
        return;
    char key[64];
    snprintf(key, sizeof key, "%s/%s", top_name, bottom_name);
    report_against(out, key, top->median / bottom->median, goal);
}
