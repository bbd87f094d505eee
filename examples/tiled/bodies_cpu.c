#include "examples/tiled/bodies.h"

#include <cblas.h>
#include <lapacke.h>

void use_serial_blas(void)
{
    openblas_set_num_threads(1);
}

berth_status potrf_cpu(berth_task *task)
{
    tile a = tile_of(task, 0);
    *berth_task_status_word(task) =
        LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', a.rows, a.values, a.leading);
    return BERTH_OK;
}

berth_status trsm_cpu(berth_task *task)
{
    tile l = tile_of(task, 0), b = tile_of(task, 1);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, b.rows, b.columns,
                1, l.values, l.leading, b.values, b.leading);
    return BERTH_OK;
}

berth_status syrk_cpu(berth_task *task)
{
    tile a = tile_of(task, 0), c = tile_of(task, 1);
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, c.rows, a.columns, -1, a.values, a.leading,
                1, c.values, c.leading);
    return BERTH_OK;
}

berth_status gemm_cpu(berth_task *task)
{
    tile a = tile_of(task, 0), b = tile_of(task, 1), c = tile_of(task, 2);
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, c.rows, c.columns, a.columns, -1, a.values,
                a.leading, b.values, b.leading, 1, c.values, c.leading);
    return BERTH_OK;
}
