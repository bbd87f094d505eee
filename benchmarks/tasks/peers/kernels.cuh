/* The kernels, which are the same for every contender. */
#ifndef BENCHMARKS_TASKS_PEERS_KERNELS_CUH
#define BENCHMARKS_TASKS_PEERS_KERNELS_CUH

#include "benchmarks/tasks/workload.h"

static __global__ void alone_kernel(uint64_t *target, uint32_t salt)
{
    update_alone(target, salt);
}

static __global__ void from_kernel(const uint64_t *a, const uint64_t *b, const uint64_t *c,
                                   uint64_t *target, uint32_t salt)
{
    update_from(a, b, c, target, salt);
}

static __device__ uint64_t nanoseconds()
{
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

static __global__ void slow_kernel(uint64_t *target, uint32_t salt)
{
    for (uint64_t start = nanoseconds(); nanoseconds() - start < SLOW_KERNEL_NANOSECONDS;)
        continue;
    update_alone(target, salt);
}

#endif
