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
static bool fits(const rank_team *team, uint64_t n, uint64_t tile, bool has_values, failure *why)
{
    char what[96];
    (void)snprintf(what, sizeof what, "a dense matrix of order %" PRIu64 " in tiles of %" PRIu64, n,
                   tile);
    double side = (double)n / (double)tile;
    double tile_bytes = has_values ? (double)tile * (double)tile * sizeof(double) : 0;
    if (!has_values && n > LARGEST_ORDER)
        return FAIL(why, "%s is too big for memory: the largest order is %d", what, LARGEST_ORDER);
    double a_rank_needs =
        side * (side + 1) / 2 * (tile_bytes / team_size(team) + bookkeeping_per_tile);
    return fits_in_memory(a_rank_needs * team->ranks_on_node, what, why);
}

static bool lay_out(tiled_matrix *matrix, failure *why)
{
    matrix->column_starts = calloc(matrix->side, sizeof *matrix->column_starts);
    if (!matrix->column_starts)
        return FAIL(why, "no memory to lay out %" PRIu64 " columns of tiles", matrix->side);
    uint64_t elements = 0;
    for (uint64_t j = 0; j < matrix->side; j++) {
        matrix->column_starts[j] = elements;
        for (uint64_t i = j; i < matrix->side; i++)
            if (tiled_matrix_holds(matrix, i, j))
                elements += tiled_matrix_extent(matrix, i) * tiled_matrix_extent(matrix, j);
    }
    matrix->bytes = elements * sizeof(double);
    return true;
}

/* A rank may hold no tile at all. */
static bool allocate(tiled_matrix *matrix, failure *why)
{
    if (!succeeded(berth_place_resource(matrix->machine, berth_place_host(), &matrix->resource),
                   why))
        return false;
    void *values = NULL;
    if (matrix->bytes > 0 &&
        berth_resource_allocate(matrix->resource, matrix->bytes, 0, &values) != BERTH_OK)
        return FAIL(why, "the matrix is too big for memory: %s", berth_last_error());
    matrix->values = values;
    return true;
}

bool tiled_matrix_create_part(const rank_team *team, berth_machine *machine, uint64_t n,
                              uint64_t tile, tiled_matrix *matrix, failure *why)
{
    tile = choose_tile(n, tile);
    berth_machine_info info;
    if (!succeeded(berth_machine_query(machine, &info), why) ||
        !fits(team, n, tile, !info.timing_only, why))
        return false;

    tiled_matrix made = {
        .n = n,
        .tile = tile,
        .side = (n + tile - 1) / tile,
        .team = team,
        .machine = machine,
    };
    if (!lay_out(&made, why) || !allocate(&made, why)) {
        tiled_matrix_destroy(&made);
        return false;
    }
    *matrix = made;
    return true;
}

bool tiled_matrix_create(berth_machine *machine, uint64_t n, uint64_t tile, tiled_matrix *matrix,
                         failure *why)
{
    return tiled_matrix_create_part(&one_process, machine, n, tile, matrix, why);
}

void tiled_matrix_destroy(tiled_matrix *matrix)
{
    if (matrix->values)
        (void)berth_resource_deallocate(matrix->resource, matrix->values, matrix->bytes, 0);
    free(matrix->column_starts);
    matrix->values = NULL;
    matrix->column_starts = NULL;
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
            if (tiled_matrix_holds(matrix, i, j))
                generate_tile(matrix, i, j);
}

typedef struct plan {
    const rank_team *team;
    uint64_t tile;
} plan;

static bool order_fits(uint64_t n, const void *user, failure *why)
{
    const plan *asked = user;
    return fits(asked->team, n, choose_tile(n, asked->tile), true, why);
}

static bool is_in_own_tile(uint64_t n, uint64_t row, uint64_t column, const void *user)
{
    const plan *asked = user;
    uint64_t tile = choose_tile(n, asked->tile);
    return berth_owner_cyclic(row / tile, column / tile, asked->team->grid) == asked->team->rank;
}

static void scatter(const sparse_matrix *sparse, tiled_matrix *matrix)
{
    if (!matrix->values)
        return;
    memset(matrix->values, 0, matrix->bytes);
    for (const sparse_entry *entry = sparse->entries; entry < sparse->entries + sparse->count;
         entry++)
        if (tiled_matrix_holds(matrix, entry->row / matrix->tile, entry->column / matrix->tile))
            *tiled_matrix_element(matrix, entry->row, entry->column) = entry->value;
}

bool tiled_matrix_read(const rank_team *team, berth_machine *machine, const char *path,
                       uint64_t tile, tiled_matrix *matrix, failure *why)
{
    sparse_matrix sparse;
    const matrix_filter filter = {order_fits, &(plan){team, tile}, is_in_own_tile};
    if (!matrix_market_read(path, &filter, &sparse, why))
        return false;
    bool created = tiled_matrix_create_part(team, machine, sparse.n, tile, matrix, why);
    if (created)
        scatter(&sparse, matrix);
    sparse_matrix_destroy(&sparse);
    return created;
}
