/* The sections that time Berth beside its peers. */
#ifndef BENCHMARKS_TASKS_RACE_H
#define BENCHMARKS_TASKS_RACE_H

#include "benchmarks/tasks/contender.h"
#include "benchmarks/tasks/plan.h"
#include "examples/common/report.h"

/* Whether the plan has any of these sections for a GPU. */
bool race_needs_gpu(const plan *wanted);

/* Measures and reports the sections for this venue. Contenders take turns, and each is gone before
 * the next one starts. False if one failed or gave a wrong result. */
bool race(const plan *wanted, const venue *where, report *out);

#endif
