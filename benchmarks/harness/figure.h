/* Timing something several times, and reporting figures against their targets. */
#ifndef BENCHMARKS_HARNESS_FIGURE_H
#define BENCHMARKS_HARNESS_FIGURE_H

#include <sys/types.h>

#include "examples/common/report.h"

typedef struct figure {
    uint64_t runs; /* without the warm-up; zero if nothing was measured */
    double median, min, max;
    bool verified; /* every run gave the right result, the warm-up too */
} figure;

/* Seconds on the monotonic clock, or on another. */
double now(void);
double now_by(clockid_t clock);
void sleep_for(double seconds);

/* Takes one sample. Returns null, or why it could not. */
typedef const char *sampler(void *subject, double *sample);

/* Takes a sample to warm up, then `repeats` more; if that is zero, as many as fit a fraction of a
 * second, but at least three. Returns null, or why it could not. Leaves `verified` alone. */
const char *figure_measure(sampler *take, void *subject, uint64_t repeats, figure *result);

typedef struct rival {
    sampler *take;
    void *subject;
    figure *result;
    const char *error; /* which ends its part */
} rival;

/* The same for several, run by run, so that a drift in the machine's speed reaches them all. */
void figure_measure_in_turns(rival *rivals, size_t count, uint64_t repeats);

/* The same, for a sampler that checks its own result. */
figure figure_measure_or_exit(sampler *take, void *subject, uint64_t repeats);

/* For samples that were taken otherwise, at least one. Sorts them, and leaves `verified` alone. */
void figure_summarise(double *samples, uint64_t runs, figure *result);

void report_figure(report *out, const char *key, const figure *measured, const char *unit);

typedef enum bound {
    NO_TARGET,
    AT_MOST,
    AT_LEAST
} bound;

typedef struct target {
    bound bound;
    double limit;
} target;

void report_against(report *out, const char *key, double value, target goal);

/* The ratio of two medians, as "top/bottom". Nothing, unless both figures are verified. */
void report_ratio(report *out, const char *top_name, const figure *top, const char *bottom_name,
                  const figure *bottom, target goal);

#endif
