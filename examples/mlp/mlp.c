#include "examples/mlp/mlp.h"

static berth_status forward_on_cpu(berth_task *task)
{
    const operands of = operands_of(task);
    for (uint64_t i = 0; i < of.width * of.samples; i++)
        forward_at(of, i);
    return BERTH_OK;
}

static berth_status compare_on_cpu(berth_task *task)
{
    const operands of = operands_of(task);
    for (uint64_t i = 0; i < of.width * of.samples; i++)
        *of.dep[3] += compare_at(of, i);
    return BERTH_OK;
}

static berth_status backward_on_cpu(berth_task *task)
{
    const operands of = operands_of(task);
    for (uint64_t i = 0; i < of.width * of.samples; i++)
        backward_at(of, i);
    return BERTH_OK;
}

static berth_status accumulate_on_cpu(berth_task *task)
{
    const operands of = operands_of(task);
    for (uint64_t i = 0; i < of.width * of.width; i++)
        accumulate_at(of, i);
    return BERTH_OK;
}

static berth_status descend_on_cpu(berth_task *task)
{
    const operands of = operands_of(task);
    const double *rate = berth_task_args(task);
    for (uint64_t i = 0; i < of.width * of.width; i++)
        descend_at(of, i, *rate);
    return BERTH_OK;
}

const berth_kind forward_kind = {
    .name = "forward", .cuda = CUDA_BODY(forward_on_cuda), .cpu = forward_on_cpu};
const berth_kind compare_kind = {
    .name = "compare", .cuda = CUDA_BODY(compare_on_cuda), .cpu = compare_on_cpu};
const berth_kind backward_kind = {
    .name = "backward", .cuda = CUDA_BODY(backward_on_cuda), .cpu = backward_on_cpu};
const berth_kind accumulate_kind = {
    .name = "accumulate", .cuda = CUDA_BODY(accumulate_on_cuda), .cpu = accumulate_on_cpu};
const berth_kind descend_kind = {
    .name = "descend", .cuda = CUDA_BODY(descend_on_cuda), .cpu = descend_on_cpu};
