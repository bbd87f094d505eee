/* The lower half of a symmetric matrix, as square tiles in host memory.
 *
 * Each tile is contiguous and column-major, and its leading dimension is its number of rows. The
 * last row and column of tiles are narrower where the tile size does not divide n. Above the
 * diagonal, the diagonal tiles hold nothing of meaning.
 *
 * The ranks of a team own the tiles block-cyclically, and each holds only its own. */
#ifndef EXAMPLES_TILED_MATRIX_H
#define EXAMPLES_TILED_MATRIX_H

#include <berth/resource.h>

#include "examples/tiled/team.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tiled_matrix {
    uint64_t n;
    uint64_t tile; /* at most n */
    uint64_t side; /* tiles along a side */
    double *values;
    uint64_t bytes;
    uint64_t *column_starts; /* in `values` */
    const rank_team *team;
    berth_machine *machine;
    berth_resource *resource;
} tiled_matrix;

/* Allocates the tiles, uninitialised, from the machine's host resource: pinned where there is a
 * GPU. Refuses at once a matrix that is too big for memory. n is at least 1, and a tile size of
 * zero picks one to suit n. */
bool tiled_matrix_create(berth_machine *machine, uint64_t n, uint64_t tile, tiled_matrix *matrix,
                         failure *why);

/* The same, for this rank's tiles. The team must outlast the matrix. */
bool tiled_matrix_create_part(const rank_team *team, berth_machine *machine, uint64_t n,
                              uint64_t tile, tiled_matrix *matrix, failure *why);

/* The same again, with the size and values of a Matrix Market file. */
bool tiled_matrix_read(const rank_team *team, berth_machine *machine, const char *path,
                       uint64_t tile, tiled_matrix *matrix, failure *why);

void tiled_matrix_destroy(tiled_matrix *matrix);

/* Sets a(i,j) = 1 / (1 + |i - j|), plus n on the diagonal. */
void tiled_matrix_generate(tiled_matrix *matrix);

/* The rows of the tiles in row i, which is also the columns of those in column i. */
static inline uint64_t tiled_matrix_extent(const tiled_matrix *matrix, uint64_t i)
{
    return i + 1 < matrix->side ? matrix->tile : matrix->n - i * matrix->tile;
}

static inline int tiled_matrix_owner(const tiled_matrix *matrix, uint64_t i, uint64_t j)
{
    return berth_owner_cyclic(i, j, matrix->team->grid);
}

static inline bool tiled_matrix_holds(const tiled_matrix *matrix, uint64_t i, uint64_t j)
{
    return tiled_matrix_owner(matrix, i, j) == matrix->team->rank;
}

/* Tile (i, j), for i >= j, which this rank must hold. Tiles lie column by column. */
static inline double *tiled_matrix_tile(const tiled_matrix *matrix, uint64_t i, uint64_t j)
{
    uint64_t held_above = (i - j) / (uint64_t)matrix->team->grid.rows;
    return matrix->values + matrix->column_starts[j] +
           held_above * matrix->tile * tiled_matrix_extent(matrix, j);
}

/* Element (row, column), for row >= column. */
static inline double *tiled_matrix_element(const tiled_matrix *matrix, uint64_t row,
                                           uint64_t column)
{
    uint64_t i = row / matrix->tile;
    return tiled_matrix_tile(matrix, i, column / matrix->tile) + row % matrix->tile +
           column % matrix->tile * tiled_matrix_extent(matrix, i);
}

#ifdef __cplusplus
}
#endif

#endif
