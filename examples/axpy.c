/* y += alpha x: on a GPU if there is one and cuBLAS was found at build time, else on a CPU. */
#include <berth/berth.h>
#include <stdio.h>

#include "examples/common/command.h"

#define N 1000000

static berth_status axpy_cpu(berth_task *task)
{
    const double *alpha = berth_task_args(task), *x = berth_task_data(task, 0);
    double *y = berth_task_data(task, 1);
    for (int i = 0; i < N; i++)
        y[i] += *alpha * x[i];
    return BERTH_OK;
}

#ifdef HAVE_CUBLAS
#include <berth/cuda_libraries.h>

static berth_status axpy_cuda(berth_task *task)
{
    const double *alpha = berth_task_args(task), *x = berth_task_data(task, 0);
    double *y = berth_task_data(task, 1);
    cublasHandle_t blas;
    berth_status status = berth_task_cublas(task, &blas);
    return status ? status : berth_task_check_cublas(task, cublasDaxpy(blas, N, alpha, x, 1, y, 1));
}
#else
#define axpy_cuda NULL
#endif

int main(int argc, char **argv)
{
    bool json =
        command_parse(&(command){.name = "axpy", .summary = "Computes y += 2 x."}, argc, argv);
    static double xs[N], ys[N];
    for (int i = 0; i < N; i++)
        xs[i] = ys[i] = i;

    berth_context *context;
    berth_data *x, *y;
    command_check(berth_context_create(NULL, &context));
    command_check(berth_data_wrap(context, xs, BERTH_SHAPE(double, N), &x));
    command_check(berth_data_wrap(context, ys, BERTH_SHAPE(double, N), &y));

    static const berth_kind axpy = {.name = "axpy", .cuda = axpy_cuda, .cpu = axpy_cpu};
    const double alpha = 2;
    command_check(BERTH_SUBMIT(context, .kind = &axpy, BERTH_ARGS(alpha),
                               BERTH_DEPS(berth_read(x), berth_update(y))));
    command_check(berth_context_wait(context));

    for (int i = 0; i < N; i++)
        if (ys[i] != 3.0 * i)
            command_fail("y[%d] is %g, not %g", i, ys[i], 3.0 * i);
    berth_counters counters;
    command_check(berth_context_counters(context, &counters));
    printf(json ? "{\"n\": %d, \"ran_on\": \"%s\"}\n" : "%d elements are right; it ran on the %s\n",
           N, counters.tasks_on_device ? "device" : "host");
    command_check(berth_context_destroy(context));
}
