/* One call of LAPACK's dpotrf, on OpenBLAS's own threads. Moving the tiles into a square matrix and
 * back is not timed. */
#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

#include "benchmarks/factor/solver.h"

typedef struct square {
    tiled_matrix *tiles;
    double values[];
} square;

static const char *open_square(tiled_matrix *matrix, void **state)
{
    square *self = malloc(sizeof *self + matrix->n * matrix->n * sizeof(double));
    if (!self)
        return "no memory for a square matrix";
    self->tiles = matrix;
    *state = self;
    return NULL;
}

static void move_tiles(square *self, bool into_square)
{
    const tiled_matrix *matrix = self->tiles;
    lapack_int n = (lapack_int)matrix->n;
    for (uint64_t j = 0; j < matrix->side; j++) {
        for (uint64_t i = j; i < matrix->side; i++) {
            lapack_int rows = (lapack_int)tiled_matrix_extent(matrix, i);
            lapack_int columns = (lapack_int)tiled_matrix_extent(matrix, j);
            double *tile = tiled_matrix_tile(matrix, i, j);
            double *block = self->values + (i + j * matrix->n) * matrix->tile;
            if (into_square)
                LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', rows, columns, tile, rows, block, n);
            else
                LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'A', rows, columns, block, n, tile, rows);
        }
    }
}

static const char *prepare(void *state)
{
    move_tiles(state, true);
    openblas_set_num_threads(openblas_get_num_procs());
    return NULL;
}

static const char *factor(void *state)
{
    square *self = state;
    lapack_int n = (lapack_int)self->tiles->n;
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, self->values, n) ? "dpotrf failed" : NULL;
}

static const char *collect(void *state)
{
    move_tiles(state, false);
    return NULL;
}

static const char *close_square(void *state)
{
    openblas_set_num_threads(1);
    free(state);
    return NULL;
}

const solver exported = {open_square, prepare, factor, collect, close_square};
