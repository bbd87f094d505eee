#include "examples/tiled/bodies.h"

#include <berth/cuda_libraries.h>

const bool have_cuda_bodies = true;

static const double one = 1;
static const double minus_one = -1;

berth_status potrf_cuda(berth_task *task)
{
    cusolverDnHandle_t solver;
    berth_status status = berth_task_cusolver(task, &solver);
    if (status != BERTH_OK)
        return status;
    tile a = tile_of(task, 0);
    int length = 0;
    status = berth_task_check_cusolver(
        task, cusolverDnDpotrf_bufferSize(solver, CUBLAS_FILL_MODE_LOWER, a.rows, a.values,
                                          a.leading, &length));
    if (status != BERTH_OK)
        return status;
    void *workspace = NULL;
    status = berth_task_workspace(task, (size_t)length * sizeof(double), &workspace);
    if (status != BERTH_OK)
        return status;
    return berth_task_check_cusolver(task, cusolverDnDpotrf(solver, CUBLAS_FILL_MODE_LOWER, a.rows,
                                                            a.values, a.leading, workspace, length,
                                                            berth_task_status_word(task)));
}

berth_status trsm_cuda(berth_task *task)
{
    cublasHandle_t blas;
    berth_status status = berth_task_cublas(task, &blas);
    if (status != BERTH_OK)
        return status;
    tile l = tile_of(task, 0), b = tile_of(task, 1);
    return berth_task_check_cublas(task,
                                   cublasDtrsm(blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER,
                                               CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, b.rows, b.columns,
                                               &one, l.values, l.leading, b.values, b.leading));
}

berth_status syrk_cuda(berth_task *task)
{
    cublasHandle_t blas;
    berth_status status = berth_task_cublas(task, &blas);
    if (status != BERTH_OK)
        return status;
    tile a = tile_of(task, 0), c = tile_of(task, 1);
    return berth_task_check_cublas(task, cublasDsyrk(blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                                                     c.rows, a.columns, &minus_one, a.values,
                                                     a.leading, &one, c.values, c.leading));
}

berth_status gemm_cuda(berth_task *task)
{
    cublasHandle_t blas;
    berth_status status = berth_task_cublas(task, &blas);
    if (status != BERTH_OK)
        return status;
    tile a = tile_of(task, 0), b = tile_of(task, 1), c = tile_of(task, 2);
    return berth_task_check_cublas(
        task, cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, c.rows, c.columns, a.columns, &minus_one,
                          a.values, a.leading, b.values, b.leading, &one, c.values, c.leading));
}
