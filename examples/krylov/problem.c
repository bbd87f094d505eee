#include "examples/krylov/problem.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const double tolerance = 1e-10;

static uint32_t blocks_for(uint64_t threads)
{
    uint64_t blocks = (threads + CG_THREADS - 1) / CG_THREADS;
    return blocks < CG_MOST_BLOCKS ? (uint32_t)blocks : CG_MOST_BLOCKS;
}

static cg_sizes choose_sizes(const csr_matrix *matrix)
{
    uint32_t row_threads = 1;
    while (row_threads < 32 && 2 * row_threads <= matrix->nonzeros / matrix->n)
        row_threads *= 2;
    return (cg_sizes){matrix->n, row_threads, blocks_for((uint64_t)matrix->n * row_threads),
                      blocks_for(matrix->n)};
}

static bool allocate_operands(cg_problem *problem, failure *why)
{
    const csr_matrix *matrix = &problem->matrix;
    cg_array *operands = problem->operands;
    operands[CG_ROW_STARTS] = (cg_array){matrix->row_starts, matrix->n + 1, sizeof(uint32_t)};
    operands[CG_COLUMNS] = (cg_array){matrix->columns, matrix->nonzeros, sizeof(uint32_t)};
    operands[CG_VALUES] = (cg_array){matrix->values, matrix->nonzeros, sizeof(double)};
    for (cg_operand which = CG_INVERSE_DIAGONAL; which < CG_OPERANDS; which++)
        operands[which] = (cg_array){NULL, matrix->n, sizeof(double)};
    operands[CG_PROGRESS] = (cg_array){NULL, 1, sizeof(cg_progress)};
    operands[CG_GOING] = (cg_array){NULL, 1, sizeof(uint32_t)};
    operands[CG_PQ_SUMS].count = problem->sizes.multiply_blocks;
    operands[CG_R_SUMS].count = 2 * problem->sizes.vector_blocks;
    for (cg_operand which = CG_INVERSE_DIAGONAL; which <= CG_GOING; which++) {
        operands[which].first_value = calloc(1, cg_array_bytes(operands[which]));
        if (!operands[which].first_value)
            return FAIL(why, "the vectors are too big for memory");
    }
    return true;
}

static bool set_first_values(cg_problem *problem, failure *why)
{
    const csr_matrix *matrix = &problem->matrix;
    const cg_array *operands = problem->operands;
    double *inverse = operands[CG_INVERSE_DIAGONAL].first_value;
    double *b = operands[CG_R].first_value, *p = operands[CG_P].first_value;
    cg_progress *progress = operands[CG_PROGRESS].first_value;
    for (uint32_t row = 0; row < matrix->n; row++) {
        for (uint32_t k = matrix->row_starts[row]; k < matrix->row_starts[row + 1]; k++) {
            b[row] += matrix->values[k];
            if (matrix->columns[k] == row)
                inverse[row] = 1 / matrix->values[k];
        }
        if (isinf(inverse[row]))
            return FAIL(why, "diagonal entry %" PRIu32 " is too small beside the largest", row + 1);
        p[row] = inverse[row] * b[row];
        progress->rz += b[row] * p[row];
        progress->rr += b[row] * b[row];
    }
    progress->goal = tolerance * tolerance * progress->rr;
    *(uint32_t *)operands[CG_GOING].first_value = 1;
    return progress->rr > 0 ||
           FAIL(why, "the matrix is not positive definite: each of its rows adds up to 0");
}

bool cg_problem_create(const char *path, uint64_t side, cg_problem *problem, failure *why)
{
    *problem = (cg_problem){0};
    csr_matrix *matrix = &problem->matrix;
    if (!(path ? csr_read(path, matrix, why) : csr_laplacian(side, matrix, why)))
        return false;
    problem->sizes = choose_sizes(matrix);
    problem->most_iterations = matrix->n < 100 ? 1000 : 10 * (uint64_t)matrix->n;
    if (allocate_operands(problem, why) && set_first_values(problem, why))
        return true;
    cg_problem_destroy(problem);
    return false;
}

void cg_problem_destroy(cg_problem *problem)
{
    for (cg_operand which = CG_INVERSE_DIAGONAL; which < CG_OPERANDS; which++)
        free(problem->operands[which].first_value);
    csr_destroy(&problem->matrix);
}

/* `scale` is the norm of |A| |x| over that of b, which rounding errors go by. */
static double true_residual(const cg_problem *problem, const double *x, double *scale)
{
    const csr_matrix *matrix = &problem->matrix;
    const double *b = problem->operands[CG_R].first_value;
    double bb = 0, rr = 0, sizes = 0;
    for (uint32_t row = 0; row < matrix->n; row++) {
        double product = 0, size = 0;
        for (uint32_t k = matrix->row_starts[row]; k < matrix->row_starts[row + 1]; k++) {
            product += matrix->values[k] * x[matrix->columns[k]];
            size += fabs(matrix->values[k] * x[matrix->columns[k]]);
        }
        bb += b[row] * b[row];
        rr += (b[row] - product) * (b[row] - product);
        sizes += size * size;
    }
    *scale = sqrt(sizes / bb);
    return sqrt(rr / bb);
}

bool cg_check(const cg_problem *problem, const cg_solution *solution, double *residual,
              failure *why)
{
    const cg_progress *progress = &solution->progress;
    double scale;
    *residual = true_residual(problem, solution->x, &scale);
    if (!isfinite(progress->pq) || !isfinite(progress->rr))
        return FAIL(why, "no convergence: a number overflowed by iteration %" PRIu64,
                    progress->iterations);
    if (progress->iterations > 0 && progress->pq <= 0)
        return FAIL(why,
                    "the matrix is not positive definite: iteration %" PRIu64
                    " found a direction p in which p'Ap is not positive",
                    progress->iterations);
    if (progress->rr > progress->goal)
        return FAIL(why,
                    "no convergence: after %" PRIu64
                    " iterations the relative residual is %.2g, not %g",
                    progress->iterations, *residual, tolerance);
    /* The residual that the iteration carries drifts from the true one by a rounding each time. */
    double limit = tolerance + 16 * DBL_EPSILON * scale * (double)progress->iterations;
    return *residual <= limit ||
           FAIL(why, "the solution is wrong: its relative residual is %.2g, and may be %.2g",
                *residual, limit);
}
