#include "tests/manual/programs/expect.h"

enum {
    PARTS = 6
};

/* On data of one element, this is both a product of matrices and a dot product. */
static berth_status add_product(berth_task *task)
{
    const double *a = berth_task_data(task, 0), *b = berth_task_data(task, 1);
    *(double *)berth_task_data(task, 2) += *a * *b;
    return BERTH_OK;
}

static berth_status scale_cpu(berth_task *task)
{
    const double *factor = berth_task_data(task, 0);
    *(double *)berth_task_data(task, 1) *= *factor;
    return BERTH_OK;
}

static const berth_kind gemm = KIND("gemm", add_product);
static const berth_kind dot = KIND("dot", add_product);
static const berth_kind scale = KIND("scale", scale_cpu);

/* Data of 1, 2, 3 and so on. */
static void count_up(berth_context *context, berth_data *data[PARTS])
{
    for (int i = 0; i < PARTS; i++)
        data[i] = filled(context, BERTH_SHAPE(double, 1), i + 1);
}

static void commuting(void)
{
    const int tiles = PARTS;
    berth_context *context = new_context();
    berth_data *a[PARTS], *b[PARTS], *c = filled(context, BERTH_SHAPE(double, 1), 100);
    count_up(context, a);
    count_up(context, b);

    for (int k = 0; k < tiles; k++)
        BERTH_SUBMIT(context, .kind = &gemm,
                     BERTH_DEPS(berth_read(a[k]), berth_read(b[k]), berth_commute(c)));

    EXPECT(element(c, 0) == 100 + 91);
    finish(context);
}

static void summing(void)
{
    const int parts = PARTS;
    berth_context *context = new_context();
    berth_data *x[PARTS], *y[PARTS], *z = filled(context, BERTH_SHAPE(double, 1), 2);
    count_up(context, x);
    count_up(context, y);

    berth_data *total;
    berth_data_create(context, BERTH_SHAPE(double, 1), &total);
    berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_FLOAT64);

    for (int i = 0; i < parts; i++) /* each body adds its part of x . y to dependency 2 */
        BERTH_SUBMIT(context, .kind = &dot,
                     BERTH_DEPS(berth_read(x[i]), berth_read(y[i]), berth_reduce(total)));

    BERTH_SUBMIT(context, .kind = &scale, BERTH_DEPS(berth_read(total), berth_update(z)));

    EXPECT(element(z, 0) == 2 * 91);
    finish(context);
}

static berth_status set_to_one(berth_task *task)
{
    *(double *)berth_task_data(task, 0) = 1;
    return BERTH_OK;
}

static berth_status multiply(berth_task *task)
{
    *(double *)berth_task_data(task, 0) *= *(const double *)berth_task_data(task, 1);
    return BERTH_OK;
}

static void own_reducer(void)
{
    berth_context *context = new_context();
    berth_data *factors[PARTS], *x = filled(context, BERTH_SHAPE(double, 1), 10);
    count_up(context, factors);

    const berth_reducer product = {
        .name = "product", .identity_cpu = set_to_one, .combine_cpu = multiply};
    berth_data_set_reducer(x, &product);

    for (int i = 0; i < PARTS; i++)
        BERTH_SUBMIT(context, .kind = &scale, BERTH_DEPS(berth_read(factors[i]), berth_reduce(x)));
    EXPECT(element(x, 0) == 10 * 720);
    finish(context);
}

int main(void)
{
    commuting();
    summing();
    own_reducer();
}
