#include "tests/fixtures/kernels.h"
#include "tests/runtime/places/sweep.h"

#include <cuda_runtime.h>

namespace
{

__device__ void sweep_share(const sweep &task, const berth_share &share)
{
    sweep_do(&task, &share, lane{blockIdx.x, gridDim.x}, lane{threadIdx.x, blockDim.x});
}

__global__ void sweep_kernel(sweep task, berth_share share)
{
    sweep_share(task, share);
}

__global__ void member_kernel(uint32_t *words, sweep task, berth_member member)
{
    task.to = plane{words, task.width};
    task.addend += member.index;
    sweep_share(task, member.share);
}

__global__ void checksum_kernel(const uint32_t *words, uint64_t count, uint32_t *sum)
{
    uint32_t total = checksum_of(words, count, lane{threadIdx.x, blockDim.x});
    if (threadIdx.x == 0)
        *sum = total;
}

int launch_sweep(berth_stream stream, const sweep *task, const berth_share *share)
{
    sweep_kernel<<<SWEEP_BLOCKS, KERNEL_THREADS, 0, stream>>>(*task, *share);
    return cudaGetLastError();
}

int launch_checksum(berth_stream stream, const uint32_t *words, uint64_t count, uint32_t *sum)
{
    checksum_kernel<<<1, KERNEL_THREADS, 0, stream>>>(words, count, sum);
    return cudaGetLastError();
}

int find_sweep(const void **function)
{
    return cudaGetKernel((cudaKernel_t *)function, (const void *)member_kernel);
}

const struct sweep_kernels table = {launch_sweep, launch_checksum, find_sweep};

} // namespace

const struct sweep_kernels *const sweep_kernels = &table;
