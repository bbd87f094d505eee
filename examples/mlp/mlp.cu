#include "examples/mlp/mlp.h"

namespace
{

constexpr unsigned threads = 256;

template <auto compute_at, typename... Args>
__global__ void each_element(uint64_t count, operands of, Args... args)
{
    uint64_t i = blockIdx.x * uint64_t{threads} + threadIdx.x;
    if (i < count)
        compute_at(of, i, args...);
}

/* A thread for each element of a dependency. */
template <auto compute_at, typename... Args>
berth_status launch(berth_task *task, size_t written, Args... args)
{
    uint64_t count = berth_task_extent(task, written, 0) * berth_task_extent(task, written, 1);
    auto blocks = static_cast<unsigned>((count + threads - 1) / threads);
    each_element<compute_at>
        <<<blocks, threads, 0, berth_task_stream(task)>>>(count, operands_of(task), args...);
    return launch_status(task);
}

__device__ void compare_and_add_at(operands of, uint64_t i)
{
    atomicAdd(of.dep[3], compare_at(of, i));
}

} // namespace

berth_status forward_on_cuda(berth_task *task)
{
    return launch<forward_at>(task, 2);
}

berth_status compare_on_cuda(berth_task *task)
{
    return launch<compare_and_add_at>(task, 2);
}

berth_status backward_on_cuda(berth_task *task)
{
    return launch<backward_at>(task, 3);
}

berth_status accumulate_on_cuda(berth_task *task)
{
    return launch<accumulate_at>(task, 2);
}

berth_status descend_on_cuda(berth_task *task)
{
    return launch<descend_at>(task, 1, *static_cast<const double *>(berth_task_args(task)));
}
