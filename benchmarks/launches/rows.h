/* The patterns of grid tasks, and their timing. Each function exits on any failure. */
#ifndef BENCHMARKS_LAUNCHES_ROWS_H
#define BENCHMARKS_LAUNCHES_ROWS_H

#include "benchmarks/harness/figure.h"
#include "benchmarks/harness/outcome.h"
#include "benchmarks/launches/launch_kit.h"
#include "examples/common/fleet.h"

enum {
    ROWS = 4
};

typedef struct bench {
    fleet node;
    const launch_kit *cuda;
    uint64_t tasks, repeats;
} bench;

/* In microseconds for each grid task. */
typedef struct row_result {
    const char *name;
    outcome turn;
    figure raw, descriptor, body;
} row_result;

/* Of the rows in the list, which is null for all. */
void measure_rows(const bench *on, const char *chosen, row_result results[ROWS]);

#endif
