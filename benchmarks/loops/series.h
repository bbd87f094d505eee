/* The samples of one figure, for contenders that take turns run by run, so that a drift in the
 * machine's speed reaches them all. */
#ifndef BENCHMARKS_LOOPS_SERIES_H
#define BENCHMARKS_LOOPS_SERIES_H

#include "benchmarks/harness/figure.h"

enum {
    MOST_REPEATS = 100
};

typedef struct series {
    uint64_t runs;
    bool wrong; /* some run's result was */
    double samples[MOST_REPEATS];
} series;

void series_add(series *taken, double sample, bool right);

/* Reports the figure, if it has any samples. False if a result was wrong. */
bool report_series(report *out, const char *key, series *taken, const char *unit);

/* As report_ratio. */
void report_series_ratio(report *out, const char *top_name, series *top, const char *bottom_name,
                         series *bottom, target goal);

/* Exits with the error, unless that is null. */
void require(const char *error);

#endif
