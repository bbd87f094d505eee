/* For programs that have kernels where there is nvcc, which defines HAVE_KERNELS for their C. */
#ifndef EXAMPLES_COMMON_KERNELS_H
#define EXAMPLES_COMMON_KERNELS_H

#include <berth/body.h>

#ifdef HAVE_KERNELS
#define CUDA_BODY(function) function
#else
#define CUDA_BODY(function) NULL
#endif

#ifdef __CUDACC__
#include <berth/cuda_check.h>

#define ANYWHERE __host__ __device__

/* What a body returns after its launch. */
inline berth_status launch_status(berth_task *task)
{
    return berth_task_check_cuda(task, cudaGetLastError());
}
#else
#define ANYWHERE
#endif

#endif
