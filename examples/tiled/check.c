#include "examples/tiled/check.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "examples/tiled/bodies.h"

enum {
    VECTORS = 4
};

/* Each array is n by VECTORS, and all lie in `storage`. */
struct factor_check {
    double norm; /* of A */
    double *x, *ax;
    double *half, *difference; /* L^T x, and L L^T x - A x */
    double storage[];
};

/* Unlike fmax, this lets a NaN through. */
static double largest_magnitude(const double *values, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        if (isnan(values[i]) || fabs(values[i]) > largest)
            largest = fabs(values[i]);
    return largest;
}

static tile tile_at(const tiled_matrix *matrix, uint64_t i, uint64_t j)
{
    int rows = (int)tiled_matrix_extent(matrix, i);
    return (tile){tiled_matrix_tile(matrix, i, j), rows, (int)tiled_matrix_extent(matrix, j), rows};
}

/* The sums of the magnitudes in each row, with the lower triangle mirrored. */
static void add_row_sums(const tiled_matrix *matrix, uint64_t i, uint64_t j, double *sums)
{
    tile a = tile_at(matrix, i, j);
    double *own = sums + i * matrix->tile;
    double *mirrored = sums + j * matrix->tile;
    for (int column = 0; column < a.columns; column++, a.values += a.leading) {
        int top = i == j ? column : 0;
        mirrored[column] += cblas_dasum(a.rows - top, a.values + top, 1);
        for (int row = i == j ? column + 1 : 0; row < a.rows; row++)
            own[row] += fabs(a.values[row]);
    }
}

/* out += B in, where B is the tiles that this rank holds below the diagonal, or their transpose. */
static void multiply_below(const tiled_matrix *matrix, CBLAS_TRANSPOSE transpose, const double *in,
                           double *out)
{
    int n = (int)matrix->n;
    bool plain = transpose == CblasNoTrans;
    for (uint64_t j = 0; j < matrix->side; j++) {
        for (uint64_t i = j + 1; i < matrix->side; i++) {
            if (!tiled_matrix_holds(matrix, i, j))
                continue;
            tile b = tile_at(matrix, i, j);
            cblas_dgemm(CblasColMajor, transpose, CblasNoTrans, plain ? b.rows : b.columns, VECTORS,
                        plain ? b.columns : b.rows, 1, b.values, b.leading,
                        in + (plain ? j : i) * matrix->tile, n, 1,
                        out + (plain ? i : j) * matrix->tile, n);
        }
    }
}

/* `out` must be zero. */
static void multiply_symmetric(const tiled_matrix *matrix, const double *in, double *out)
{
    int n = (int)matrix->n;
    for (uint64_t k = 0; k < matrix->side; k++) {
        if (!tiled_matrix_holds(matrix, k, k))
            continue;
        tile a = tile_at(matrix, k, k);
        cblas_dsymm(CblasColMajor, CblasLeft, CblasLower, a.rows, VECTORS, 1, a.values, a.leading,
                    in + k * matrix->tile, n, 0, out + k * matrix->tile, n);
    }
    multiply_below(matrix, CblasNoTrans, in, out);
    multiply_below(matrix, CblasTrans, in, out);
    matrix->team->sum(out, matrix->n * VECTORS);
}

static void multiply_triangular(const tiled_matrix *factor, CBLAS_TRANSPOSE transpose,
                                const double *in, double *out)
{
    memset(out, 0, factor->n * VECTORS * sizeof *out);
    for (uint64_t k = 0; k < factor->side; k++) {
        if (!tiled_matrix_holds(factor, k, k))
            continue;
        tile l = tile_at(factor, k, k);
        for (uint64_t top = k * factor->tile; top < factor->n * VECTORS; top += factor->n)
            memcpy(out + top, in + top, (size_t)l.rows * sizeof *out);
        cblas_dtrmm(CblasColMajor, CblasLeft, CblasLower, transpose, CblasNonUnit, l.rows, VECTORS,
                    1, l.values, l.leading, out + k * factor->tile, (int)factor->n);
    }
    multiply_below(factor, transpose, in, out);
    factor->team->sum(out, factor->n * VECTORS);
}

bool factor_check_create(const tiled_matrix *matrix, factor_check **check, failure *why)
{
    size_t length = matrix->n * VECTORS;
    factor_check *made = calloc(1, sizeof *made + 4 * length * sizeof(double));
    bool allocated = made || FAIL(why, "no memory for the vectors that check the factor");
    if (!matrix->team->all_good(allocated, why) || !allocated) {
        free(made);
        return false;
    }
    made->x = made->storage;
    made->ax = made->x + length;
    made->half = made->ax + length;
    made->difference = made->half + length;
    /* OpenBLAS's own threads would still be spinning when the factorisation starts. */
    use_serial_blas();

    double *sums = made->half;
    for (uint64_t j = 0; j < matrix->side; j++)
        for (uint64_t i = j; i < matrix->side; i++)
            if (tiled_matrix_holds(matrix, i, j))
                add_row_sums(matrix, i, j, sums);
    matrix->team->sum(sums, matrix->n);
    made->norm = largest_magnitude(sums, matrix->n);
    if (!isfinite(made->norm)) {
        free(made);
        return FAIL(why, "the matrix's norm overflows double precision; scale the matrix down");
    }

    /* Positive elements, so that a tile's worth of small errors adds up rather than cancels. */
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < length; i++)
        made->x[i] = erand48(seed);
    multiply_symmetric(matrix, made->x, made->ax);
    *check = made;
    return true;
}

void factor_check_destroy(factor_check *check)
{
    free(check);
}

bool factor_check_run(factor_check *check, const tiled_matrix *factor, factor_quality *quality,
                      failure *why)
{
    size_t length = factor->n * VECTORS;
    multiply_triangular(factor, CblasTrans, check->x, check->half);
    multiply_triangular(factor, CblasNoTrans, check->half, check->difference);
    cblas_daxpy((int)length, -1, check->ax, 1, check->difference, 1);
    quality->residual = largest_magnitude(check->difference, length) / check->norm /
                        largest_magnitude(check->x, length);

    quality->logdet = 0;
    for (uint64_t i = 0; i < factor->n; i++)
        if (tiled_matrix_holds(factor, i / factor->tile, i / factor->tile))
            quality->logdet += 2 * log(*tiled_matrix_element(factor, i, i));
    factor->team->sum(&quality->logdet, 1);

    /* Rounding errors grow like the root of n. The worst-case bound, n eps, is too loose to notice
     * a lost update in a matrix with a heavy diagonal. */
    double limit = 16 * sqrt((double)factor->n) * DBL_EPSILON;
    return quality->residual <= limit ||
           FAIL(why, "the factor is wrong: its relative residual is %.3g, and the limit is %.3g",
                quality->residual, limit);
}
