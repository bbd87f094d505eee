#include "tests/manual/programs/expect.h"

enum {
    N = 1000
};

static berth_status scale_cpu(berth_task *task)
{
    const double *factor = berth_task_args(task), *from = berth_task_data(task, 0);
    double *to = berth_task_data(task, 1);
    for (uint64_t i = 0; i < berth_task_extent(task, 1, 0); i++)
        to[i] = *factor * from[i];
    return BERTH_OK;
}

static const berth_kind scale = KIND("scale", scale_cpu);

static void temporary(void)
{
    berth_context *context = new_context();
    berth_data *x = filled(context, BERTH_SHAPE(double, N), 1);
    berth_data *y = filled(context, BERTH_SHAPE(double, N), 0);
    berth_data *z = filled(context, BERTH_SHAPE(double, N), 0);
    const double two = 2, three = 3;

    berth_data *t;
    berth_data_create(context, BERTH_SHAPE(double, N), &t);
    BERTH_SUBMIT(context, .kind = &scale, BERTH_ARGS(two),
                 BERTH_DEPS(berth_read(x), berth_write(t)));
    BERTH_SUBMIT(context, .kind = &scale, BERTH_ARGS(two),
                 BERTH_DEPS(berth_read(t), berth_write(y)));
    BERTH_SUBMIT(context, .kind = &scale, BERTH_ARGS(three),
                 BERTH_DEPS(berth_read(t), berth_write(z)));
    berth_data_destroy(t); /* freed after its last task */

    EXPECT(element(y, N - 1) == 4 && element(z, N - 1) == 6);
    finish(context);
}

static void name_and_first_value(void)
{
    berth_context *context = new_context();

    const berth_data_desc desc = {.name = "gradient", .shape = BERTH_SHAPE(double, N)};
    const double zero = 0;
    berth_data *gradient;
    berth_data_define(context, &desc, &gradient);
    berth_data_fill(gradient, BERTH_CONST_VIEW(zero), NULL); /* a task, as berth_data_copy is */

    EXPECT(element(gradient, N - 1) == 0);
    finish(context);
}

static void lease_on_the_host(void)
{
    berth_context *context = new_context();
    berth_data *y = filled(context, BERTH_SHAPE(double, N), 4);

    berth_lease *lease;
    berth_data_acquire(y, berth_place_host(), BERTH_UPDATE, &lease); /* waits for y's tasks */
    double *values = berth_lease_data(lease);
    values[0] += 1;
    berth_lease_release(lease);

    EXPECT(element(y, 0) == 5 && element(y, 1) == 4);
    finish(context);
}

static berth_status invert_cpu(berth_task *task)
{
    double *x = berth_task_data(task, 0);
    if (*x == 0)
        return berth_task_fail(task, "cannot divide by %g", *x);
    *x = 1 / *x;
    return BERTH_OK;
}

static void failure(void)
{
    static const berth_kind invert = KIND("invert", invert_cpu);
    berth_context *context = new_context();
    berth_data *zero = filled(context, BERTH_SHAPE(double, 1), 0);

    BERTH_SUBMIT(context, .kind = &invert, .on = berth_exec_host(), BERTH_DEPS(berth_update(zero)));
    if (berth_context_wait(context) != BERTH_OK)
        puts(berth_last_error());

    EXPECT(counters_of(context).tasks_failed == 1);
    EXPECT(berth_context_destroy(context) == BERTH_OK);
}

int main(void)
{
    temporary();
    name_and_first_value();
    lease_on_the_host();
    failure(); /* last, since it leaves a message */
}
