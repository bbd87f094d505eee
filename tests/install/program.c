/* A user's program, which is both C and C++. It uses every public macro. */
#include <berth/berth.h>
#include <stdio.h>
#include <stdlib.h>

static void check(berth_status status)
{
    if (status == BERTH_OK)
        return;
    fprintf(stderr, "%s: %s\n", berth_status_name(status), berth_last_error());
    exit(1);
}

static berth_status add_multiple(berth_task *task)
{
    const double factor = *(const double *)berth_task_args(task);
    const double *x = (const double *)berth_task_data(task, 0);
    double *y = (double *)berth_task_data(task, 1);
    for (uint64_t i = 0; i < berth_task_extent(task, 0, 0); i++)
        y[i] += factor * x[i];
    return BERTH_OK;
}

int main(void)
{
    static const berth_kind axpy = {.name = "axpy", .cpu = add_multiple};
    double xs[] = {1, 2, 3}, ys[] = {10, 20, 30};
    const double factor = 2;

    berth_context *context;
    berth_data *x, *y;
    check(berth_context_create(NULL, &context));
    check(berth_data_wrap(context, xs, BERTH_SHAPE(double, 3), &x));
    check(berth_data_wrap(context, ys, BERTH_SHAPE(double, 3, 1), &y));

    check(BERTH_TRY_SUBMIT(context, .kind = &axpy, BERTH_ARGS(factor),
                           BERTH_DEPS(berth_read(x), berth_update(y))));
    check(BERTH_SUBMIT(context, .kind = &axpy, BERTH_ARGS(factor),
                       BERTH_DEPS(berth_read(x), berth_update(y))));

    berth_task *task;
    check(BERTH_BEGIN(context, &task, .on = berth_exec_host(), BERTH_ARGS(factor),
                      BERTH_DEPS(berth_read(x), berth_update(y))));
    check(berth_task_end(task, add_multiple(task)));
    check(berth_context_destroy(context));

    printf("%d.%d.%d %s %g %g %g\n", BERTH_VERSION_MAJOR, BERTH_VERSION_MINOR, BERTH_VERSION_PATCH,
           berth_version(), ys[0], ys[1], ys[2]);
    return 0;
}
