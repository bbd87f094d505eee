/* The CUDA runtime in task bodies. Optional and header-only: it needs cudart and its headers.
 *
 *     kernel<<<blocks, threads, 0, berth_task_stream(task)>>>(...);
 *     return berth_task_check_cuda(task, cudaGetLastError()); */
#ifndef BERTH_CUDA_CHECK_H
#define BERTH_CUDA_CHECK_H

#include <berth/body.h>

#include <cuda_runtime_api.h>

/* Gives BERTH_OK for success, and otherwise fails the task with the error's name. */
static inline berth_status berth_task_check_cuda(berth_task *task, cudaError_t result)
{
    if (result == cudaSuccess)
        return BERTH_OK;
    (void)cudaGetLastError(); /* or the next body on this thread would take it for its own */
    return berth_task_fail(task, "CUDA returned %s", cudaGetErrorName(result));
}

#endif
