#include "benchmarks/speedup/cells.h"

namespace
{

constexpr unsigned threads = 256;

/* A block for each row. */
__global__ void start(patch at, cells tile)
{
    for (int64_t x = threadIdx.x; x < tile.width; x += threads)
        cell_start(at, tile, x, blockIdx.x);
}

__global__ void step(patch at, cells now, cells next)
{
    for (int64_t x = threadIdx.x; x < next.width; x += threads)
        cell_step(at, now, next, x, blockIdx.x);
}

patch patch_of(const berth_task *task)
{
    return *static_cast<const patch *>(berth_task_args(task));
}

} // namespace

berth_status start_on_cuda(berth_task *task)
{
    cells tile = cells_of(task, 0);
    auto rows = static_cast<unsigned>(tile.height);
    start<<<rows, threads, 0, berth_task_stream(task)>>>(patch_of(task), tile);
    return launch_status(task);
}

berth_status step_on_cuda(berth_task *task)
{
    cells next = cells_of(task, 1);
    auto rows = static_cast<unsigned>(next.height);
    step<<<rows, threads, 0, berth_task_stream(task)>>>(patch_of(task), cells_of(task, 0), next);
    return launch_status(task);
}
