/* What Berth and each peer do to factor a matrix. Functions return null, or why they failed. */
#ifndef BENCHMARKS_FACTOR_SOLVER_H
#define BENCHMARKS_FACTOR_SOLVER_H

#include "examples/tiled/matrix.h"

typedef const char *solver_step(void *state);

typedef struct solver {
    /* The matrix outlives the state, and is filled anew before each run. */
    const char *(*open)(tiled_matrix *matrix, void **state);
    /* A run. It leaves the factor in the matrix, and only `factor` is timed. */
    solver_step *prepare; /* may be null */
    solver_step *factor;
    solver_step *collect; /* may be null */
    solver_step *close;
} solver;

#endif
