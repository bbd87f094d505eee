/* Berth with the tiles wrapped once, and the algorithm recorded once, in the first run. */
#ifndef BENCHMARKS_FACTOR_REPLAYED_H
#define BENCHMARKS_FACTOR_REPLAYED_H

#include "benchmarks/factor/solver.h"
#include "examples/common/report.h"

/* Its `prepare` fills the matrix, which nothing else may write while it is open. */
extern const solver replayed_solver;

/* Reports the first run's time, and what the latest run did. */
void report_replay(report *out, double first_seconds);

#endif
