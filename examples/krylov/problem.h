/* The system A x = b with b = A 1, to be solved from x = 0 to a relative residual of 1e-10. */
#ifndef EXAMPLES_KRYLOV_PROBLEM_H
#define EXAMPLES_KRYLOV_PROBLEM_H

#include "examples/krylov/csr.h"
#include "examples/krylov/stages.h"

typedef struct cg_array {
    void *first_value; /* null if it is written before it is read */
    uint64_t count, element_bytes;
} cg_array;

typedef struct cg_problem {
    csr_matrix matrix;
    cg_sizes sizes;
    uint64_t most_iterations; /* ten for each row, and at least 1000 */
    cg_array operands[CG_OPERANDS];
} cg_problem;

/* From a Matrix Market file, or if `path` is null the Laplacian of a grid with this side. */
bool cg_problem_create(const char *path, uint64_t side, cg_problem *problem, failure *why);
void cg_problem_destroy(cg_problem *problem);

static inline uint64_t cg_array_bytes(cg_array array)
{
    return array.count * array.element_bytes;
}

static inline bool cg_is_constant(cg_operand which)
{
    return which < CG_X;
}

/* What a solver ends with. The caller provides room for x. */
typedef struct cg_solution {
    cg_progress progress;
    double *x;
} cg_solution;

/* Computes |b - A x| / |b| afresh. Fails, with the cause, unless the iteration converged and that
 * residual bears it out. */
bool cg_check(const cg_problem *problem, const cg_solution *solution, double *residual,
              failure *why);

#endif
