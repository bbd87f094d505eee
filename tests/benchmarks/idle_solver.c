/* A peer for benchmarks/cholesky that leaves the matrix as it is. */
#include "benchmarks/factor/solver.h"

static const char *open_matrix(tiled_matrix *matrix, void **state)
{
    *state = matrix;
    return NULL;
}

static const char *do_nothing(void *matrix)
{
    (void)matrix;
    return NULL;
}

const solver exported = {.open = open_matrix, .factor = do_nothing, .close = do_nothing};
