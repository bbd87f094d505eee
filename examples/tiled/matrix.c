#include "examples/tiled/matrix.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "examples/common/memory_limit.h"
#include "examples/matrix_market/matrix_market.h"

enum {
    LARGEST_ORDER = 1 << 22 /* whose lower half takes half the address space */
};

/* About what a context keeps for each datum. It matters only for tiny tiles. */
static const double bookkeeping_per_tile = 512;

/* By default a dozen or more tiles a side keep the processors busy, within the sizes that BLAS
 * runs well. */
static uint64_t choose_tile(uint64_t n, uint64_t tile)
{
    if (tile == 0)
        for (tile = 2048; tile > 256 && n / tile < 12;)
            tile /= 2;
    return tile < n ? tile : n;
}

/* In floating point, because the products may overflow. */
static bool fits(uint64_t n, uint64_t tile, bool has_values, failure *why)
{
    char what[96];
    (void)snprintf(what, sizeof what, "a dense matrix of order %" PRIu64 " in tiles of %" PRIu64, n,
                   tile);
    double side = (double)n / (double)tile;
    double tile_bytes = has_values ? (double)tile * (double)tile * sizeof(double) : 0;
    if (!has_values && n > LARGEST_ORDER)
        return FAIL(why, "%s is too big for memory: the largest order is %d", what, LARGEST_ORDER);
    return fits_in_memory(side * (side + 1) / 2 * (tile_bytes + bookkeeping_per_tile), what, why);
}

bool tiled_matrix_create(berth_machine *machine, uint64_t n, uint64_t tile, tiled_matrix *matrix,
                         failure *why)
{
    tile = choose_tile(n, tile);
    berth_machine_info info;
    if (!succeeded(berth_machine_query(machine, &info), why) ||
        !fits(n, tile, !info.timing_only, why))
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
        return FAIL(why, "the matrix is too big for memory: %s", berth_last_error());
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

static bool order_fits(uint64_t n, const void *tile, failure *why)
{
    return fits(n, choose_tile(n, *(const uint64_t *)tile), true, why);
}

bool tiled_matrix_read(berth_machine *machine, const char *path, uint64_t tile,
                       tiled_matrix *matrix, failure *why)
{
    sparse_matrix sparse;
    if (!matrix_market_read(path, &(order_filter){order_fits, &tile}, &sparse, why))
        return false;
    bool created = tiled_matrix_create(machine, sparse.n, tile, matrix, why);
    if (created) {
        memset(matrix->values, 0, matrix->bytes);
        for (const sparse_entry *entry = sparse.entries; entry < sparse.entries + sparse.count;
             entry++)
            *tiled_matrix_element(matrix, entry->row, entry->column) = entry->value;
    }
    sparse_matrix_destroy(&sparse);
    return created;
}
