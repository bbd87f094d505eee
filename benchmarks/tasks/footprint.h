/* The sections on what Berth takes of the host: memory, allocations, and CPU time when idle. */
#ifndef BENCHMARKS_TASKS_FOOTPRINT_H
#define BENCHMARKS_TASKS_FOOTPRINT_H

#include "benchmarks/tasks/contender.h"
#include "benchmarks/tasks/plan.h"
#include "examples/common/report.h"

/* Measures and reports the section, with CPU tasks or, if the venue has a GPU, with GPU tasks.
 * Exits if a call fails, and returns false for a wrong result. */
bool footprint(const char *name, const plan *wanted, const venue *where, report *out);

#endif
