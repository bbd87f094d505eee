#include "examples/layer/layer.h"

static int32_t neuron(uint64_t width, const int8_t *weights, const int8_t *input)
{
    int32_t sum = 0;
    for (uint64_t i = 0; i < width; i++)
        sum += weights[i] * input[i];
    return sum > 0 ? sum : 0;
}

void layer_infer(uint64_t width, const int8_t *weights, const int8_t *inputs, int32_t *outputs)
{
    for (uint64_t row = 0; row < width; row++)
        for (uint64_t sample = 0; sample < BATCH_SIZE; sample++)
            outputs[sample * width + row] =
                neuron(width, weights + row * width, inputs + sample * width);
}

/* In place of training. It changes every weight, so that any stale one shows. */
void layer_revise(uint64_t width, int8_t *weights)
{
    for (uint64_t i = 0; i < width * width; i++)
        weights[i] = (int8_t)(5 * weights[i] + 1);
}

static berth_status infer_on_cpu(berth_task *task)
{
    layer_infer(berth_task_extent(task, 0, 0), berth_task_data(task, 0), berth_task_data(task, 1),
                berth_task_data(task, 2));
    return BERTH_OK;
}

static berth_status revise_on_cpu(berth_task *task)
{
    layer_revise(berth_task_extent(task, 0, 0), berth_task_data(task, 0));
    return BERTH_OK;
}

const berth_kind infer_kind = {
    .name = "infer", .cuda = CUDA_BODY(infer_on_cuda), .cpu = infer_on_cpu};
const berth_kind revise_kind = {.name = "revise", .cpu = revise_on_cpu};
