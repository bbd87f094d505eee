/* The tiled Cholesky factorisation A = L L^T, in place. */
#ifndef EXAMPLES_TILED_CHOLESKY_H
#define EXAMPLES_TILED_CHOLESKY_H

#include <berth/berth.h>

#include "examples/tiled/matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Wraps the tiles, submits the tasks, and blocks until the factor is in host memory and the matrix
 * is the caller's again. The context must belong to the matrix's machine. It can be used again,
 * and keeps its library handles and cached memory. A matrix that is not positive definite fails
 * with a message that names the leading minor. */
bool cholesky_factor(berth_context *context, tiled_matrix *matrix, failure *why);

/* The submission alone, for a program that makes the data itself. Of the matrix it uses only the
 * sizes. Tile (i, j) is tiles[cholesky_tile_index(i, j)]. */
berth_status cholesky_submit(berth_context *context, const tiled_matrix *matrix,
                             berth_data *const *tiles, berth_exec on);

/* The other steps of cholesky_factor. The tasks go to the host if the program cannot use the GPU.
 */
berth_status cholesky_choose_exec(berth_machine *machine, berth_exec *on);
berth_status cholesky_wrap(berth_context *context, const tiled_matrix *matrix, berth_data **tiles);

/* Tells a simulated machine what the four kernels take on an H100, which their flops do not say. */
berth_status cholesky_calibrate(berth_machine *machine);

static inline uint64_t cholesky_tile_index(uint64_t i, uint64_t j)
{
    return i * (i + 1) / 2 + j;
}

#ifdef __cplusplus
}
#endif

#endif
