#include "benchmarks/traffic/mix.h"

namespace
{

constexpr unsigned threads = 256;
constexpr uint64_t most_blocks_per_part = 16;

__device__ uint64_t nanoseconds_now()
{
    uint64_t time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

__global__ void mix_parts(mix job)
{
    uint64_t start = nanoseconds_now();
    mix_part(&job, blockIdx.y, blockIdx.x * threads + threadIdx.x, gridDim.x * threads);
    if (blockIdx.x + blockIdx.y + threadIdx.x == 0)
        while (nanoseconds_now() - start < job.nanoseconds)
            continue;
}

} // namespace

berth_status mix_on_cuda(berth_task *task)
{
    mix job = mix_of_task(task);
    uint64_t blocks = (job.part_words + threads - 1) / threads;
    dim3 grid(static_cast<unsigned>(blocks < most_blocks_per_part ? blocks : most_blocks_per_part),
              job.parts[0]);
    mix_parts<<<grid, threads, 0, berth_task_stream(task)>>>(job);
    return launch_status(task);
}
