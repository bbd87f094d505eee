/* Runs on: none h100x1 gpu */
#include "tests/manual/programs/expect.h"

#include <berth/cuda_check.h>

constexpr unsigned n = 1024;

__global__ void scale_kernel(const double *from, double *to, double factor, uint64_t count)
{
    uint64_t i = blockIdx.x * uint64_t{blockDim.x} + threadIdx.x;
    if (i < count)
        to[i] = factor * from[i];
}

static berth_status scale_cuda(berth_task *task)
{
    uint64_t count = berth_task_extent(task, 1, 0);
    scale_kernel<<<(count + 255) / 256, 256, 0, berth_task_stream(task)>>>(
        (const double *)berth_task_data(task, 0), (double *)berth_task_data(task, 1),
        *(const double *)berth_task_args(task), count);
    return berth_task_check_cuda(task, cudaGetLastError());
}

static berth_status scale_cpu(berth_task *task)
{
    auto from = (const double *)berth_task_data(task, 0);
    auto to = (double *)berth_task_data(task, 1);
    for (uint64_t i = 0; i < berth_task_extent(task, 1, 0); i++)
        to[i] = *(const double *)berth_task_args(task) * from[i];
    return BERTH_OK;
}

static const berth_kind scale = {.name = "scale", .cuda = scale_cuda, .cpu = scale_cpu};

int main()
{
    berth_context *context = new_context();
    berth_data *x = filled(context, BERTH_SHAPE(double, n), 1);
    berth_data *y = filled(context, BERTH_SHAPE(double, n), 0);
    const double two = 2;
    BERTH_SUBMIT(context, .kind = &scale, BERTH_ARGS(two),
                 BERTH_DEPS(berth_read(x), berth_write(y)));
    EXPECT(element(y, n - 1) == 2);
    finish(context);
}
