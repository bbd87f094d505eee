#include "examples/slabs/slabs.h"

#include "examples/common/command.h"

namespace
{

constexpr unsigned threads = 256;

/* A block for each row. */
__global__ void relax(slab_shape shape, const double *now, double *next)
{
    for (uint64_t x = threadIdx.x; x < shape.width; x += threads)
        next[blockIdx.x * shape.width + x] = slab_next(shape, now, x, blockIdx.x);
}

void check(cudaError_t result)
{
    if (result != cudaSuccess)
        command_fail("%s", cudaGetErrorString(result));
}

} // namespace

void slab_create_on_cuda(slab *part, int ordinal)
{
    check(cudaSetDevice(ordinal));
    check(cudaStreamCreateWithFlags(&part->stream, cudaStreamNonBlocking));
    for (double *&cells : part->cells)
        check(cudaMalloc(&cells, slab_bytes(part->shape)));
}

void slab_destroy_on_cuda(slab *part)
{
    for (double *cells : part->cells)
        check(cudaFree(cells));
    check(cudaStreamDestroy(part->stream));
}

berth_status relax_on_cuda(berth_task *task)
{
    auto shape = *static_cast<const slab_shape *>(berth_task_args(task));
    relax<<<static_cast<unsigned>(shape.rows), threads, 0, berth_task_stream(task)>>>(
        shape, static_cast<const double *>(berth_task_data(task, 0)),
        static_cast<double *>(berth_task_data(task, 1)));
    return launch_status(task);
}
