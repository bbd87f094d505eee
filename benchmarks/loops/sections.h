/* The sections of benchmarks/replay. Each measures, reports, and returns whether every result was
 * right. Any other failure ends the program. */
#ifndef BENCHMARKS_LOOPS_SECTIONS_H
#define BENCHMARKS_LOOPS_SECTIONS_H

#include "benchmarks/tasks/contender.h"
#include "examples/common/report.h"
#include "examples/krylov/problem.h"

enum {
    /* Finding the edges of the peer's graph takes a bit for each pair of tasks. */
    MOST_RECORDED_TASKS = 20000
};

typedef struct agenda {
    venue where;          /* with no `cuda`, tasks run on CPUs and there are no peers or targets */
    const char *patterns; /* a list of names; null for all */
    uint64_t tasks;       /* zero: each section's own number */
    uint64_t repeats;
    const char *matrix_path; /* null if the matrix is generated */
    cg_problem problem;
} agenda;

bool measure_explicit(const agenda *wanted, report *out);
bool measure_automatic(const agenda *wanted, report *out);
bool measure_unrepeated(const agenda *wanted, report *out);
bool measure_cg(const agenda *wanted, report *out);

#endif
