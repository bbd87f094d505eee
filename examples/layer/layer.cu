#include "examples/layer/layer.h"

namespace
{

constexpr unsigned warp = 32;

/* A block for each row of weights, and in it a warp for each sample. */
__global__ void infer(uint64_t width, const int8_t *weights, const int8_t *inputs, int32_t *outputs)
{
    uint64_t row = blockIdx.x, sample = threadIdx.y;
    int32_t sum = 0;
    for (uint64_t i = threadIdx.x; i < width; i += warp)
        sum += weights[row * width + i] * inputs[sample * width + i];
    for (unsigned distance = warp / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x == 0)
        outputs[sample * width + row] = max(sum, 0);
}

} // namespace

berth_status infer_on_cuda(berth_task *task)
{
    uint64_t width = berth_task_extent(task, 0, 0);
    infer<<<static_cast<unsigned>(width), dim3(warp, BATCH_SIZE), 0, berth_task_stream(task)>>>(
        width, static_cast<const int8_t *>(berth_task_data(task, 0)),
        static_cast<const int8_t *>(berth_task_data(task, 1)),
        static_cast<int32_t *>(berth_task_data(task, 2)));
    return launch_status(task);
}
