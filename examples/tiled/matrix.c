#include "examples/tiled/matrix.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "examples/common/memory_limit.h"

bool tiled_matrix_create(berth_machine *machine, uint64_t n, uint64_t tile, tiled_matrix *matrix,
                         failure *why)
{
    tile = tile < n ? tile : n;
    char what[64];
    (void)snprintf(what, sizeof what, "a dense matrix of order %" PRIu64, n);
    /* A bound, in floating point because the product may overflow. */
    if (!fits_in_memory((double)n * ((double)n + (double)tile) / 2 * sizeof(double), what, why))
        return false;

    /* Half of the square, and the other half of the diagonal tiles. */
    uint64_t ragged = n % tile;
    uint64_t elements = (n * n + (n - ragged) * tile + ragged * ragged) / 2;
    tiled_matrix made = {
        .n = n,
        .tile = tile,
        .side = (n + tile - 1) / tile,
        .bytes = elements * sizeof(double),
        .machine = machine,
    };
    void *values = NULL;
    if (!succeeded(berth_place_resource(machine, berth_place_host(), &made.resource), why))
        return false;
    if (berth_resource_allocate(made.resource, made.bytes, 0, &values) != BERTH_OK)
        return FAIL(why, "cannot allocate %s: %s", what, berth_last_error());
    made.values = values;
    *matrix = made;
    return true;
}

void tiled_matrix_destroy(tiled_matrix *matrix)
{
    if (matrix->values)
        (void)berth_resource_deallocate(matrix->resource, matrix->values, matrix->bytes, 0);
    matrix->values = NULL;
}

static void generate_tile(tiled_matrix *matrix, uint64_t i, uint64_t j)
{
    /* In ints, which the compiler can convert a vector at a time. */
    int rows = (int)tiled_matrix_extent(matrix, i);
    int columns = (int)tiled_matrix_extent(matrix, j);
    int below_diagonal = (int)((i - j) * matrix->tile);
    double *values = tiled_matrix_tile(matrix, i, j);
    for (int column = 0; column < columns; column++, values += rows) {
        for (int row = 0; row < rows; row++)
            values[row] = 1.0 / (1 + abs(below_diagonal + row - column));
        if (i == j)
            values[column] += (double)matrix->n;
    }
}

void tiled_matrix_generate(tiled_matrix *matrix)
{
    for (uint64_t j = 0; j < matrix->side; j++)
        for (uint64_t i = j; i < matrix->side; i++)
            generate_tile(matrix, i, j);
}
