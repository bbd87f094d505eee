/* Modules report an error as a static string, and success as null. */
#ifndef BENCHMARKS_HARNESS_CUDA_ERRORS_H
#define BENCHMARKS_HARNESS_CUDA_ERRORS_H

#include <cuda_runtime_api.h>

static inline const char *cuda_error(cudaError_t result)
{
    return result == cudaSuccess ? NULL : cudaGetErrorString(result);
}

#endif
