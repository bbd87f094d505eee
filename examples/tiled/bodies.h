/* The four operations on tiles. The last dependency is the one that is updated.
 *
 *   potrf(A)        A = its lower Cholesky factor; the status word is LAPACK's `info`
 *   trsm(L, B)      B = B L^-T
 *   syrk(A, C)      C = C - A A^T, below the diagonal
 *   gemm(A, B, C)   C = C - A B^T */
#ifndef EXAMPLES_TILED_BODIES_H
#define EXAMPLES_TILED_BODIES_H

#include <berth/body.h>

berth_status potrf_cpu(berth_task *task);
berth_status trsm_cpu(berth_task *task);
berth_status syrk_cpu(berth_task *task);
berth_status gemm_cpu(berth_task *task);

/* Makes OpenBLAS keep to the calling thread, since the tasks already use every core. */
void use_serial_blas(void);

berth_status potrf_cuda(berth_task *task);
berth_status trsm_cuda(berth_task *task);
berth_status syrk_cuda(berth_task *task);
berth_status gemm_cuda(berth_task *task);

/* False in a build without cuBLAS and cuSOLVER, where the four above only fail. */
extern const bool have_cuda_bodies;

/* A dependency as BLAS wants it. */
typedef struct tile {
    double *values;
    int rows, columns, leading;
} tile;

static inline tile tile_of(const berth_task *task, size_t dep)
{
    return (tile){
        .values = berth_task_data(task, dep),
        .rows = (int)berth_task_extent(task, dep, 0),
        .columns = (int)berth_task_extent(task, dep, 1),
        .leading = (int)berth_task_stride(task, dep, 1),
    };
}

#endif
