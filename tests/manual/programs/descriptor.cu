/* Runs on: gpu */
#include "tests/manual/programs/expect.h"

constexpr unsigned n = 1024, blocks = n / 256;

__global__ void scale_kernel(const double *from, double *to, double factor)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = factor * from[i];
}

int main()
{
    berth_context *context = new_context();
    berth_data *x = filled(context, BERTH_SHAPE(double, n), 1);
    berth_data *y = filled(context, BERTH_SHAPE(double, n), 0);
    const double factor = 3;

    cudaKernel_t function;
    cudaGetKernel(&function, scale_kernel);
    berth_kernel kernel = {.function = function, .grid = {blocks}, .block = {256}};
    BERTH_SUBMIT(context, .kernel = &kernel, BERTH_ARGS(factor),
                 BERTH_DEPS(berth_read(x), berth_write(y)));

    EXPECT(element(y, 0) == 3 && element(y, n - 1) == 3);
    finish(context);
}
