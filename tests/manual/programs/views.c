#include "tests/manual/programs/expect.h"

static double *cell(const berth_task *task, size_t dep, uint64_t x, uint64_t y)
{
    return (double *)berth_task_data(task, dep) + y * berth_task_stride(task, dep, 1) + x;
}

static berth_status init_cpu(berth_task *task)
{
    for (uint64_t y = 0; y < berth_task_extent(task, 0, 1); y++)
        for (uint64_t x = 0; x < berth_task_extent(task, 0, 0); x++)
            *cell(task, 0, x, y) = (double)y;
    return BERTH_OK;
}

static berth_status scale_cpu(berth_task *task)
{
    for (uint64_t y = 0; y < berth_task_extent(task, 0, 1); y++)
        for (uint64_t x = 0; x < berth_task_extent(task, 0, 0); x++)
            *cell(task, 0, x, y) *= 2;
    return BERTH_OK;
}

static berth_status norm_cpu(berth_task *task)
{
    double sum = 0;
    for (uint64_t y = 0; y < berth_task_extent(task, 0, 1); y++)
        for (uint64_t x = 0; x < berth_task_extent(task, 0, 0); x++)
            sum += *cell(task, 0, x, y);
    *(double *)berth_task_data(task, 1) = sum;
    return BERTH_OK;
}

/* Each cell becomes the sum of its four neighbours. */
static berth_status smooth_cpu(berth_task *task)
{
    ptrdiff_t pitch = (ptrdiff_t)berth_task_stride(task, 0, 1);
    for (uint64_t y = 0; y < berth_task_extent(task, 0, 1); y++)
        for (uint64_t x = 0; x < berth_task_extent(task, 0, 0); x++) {
            const double *cells = cell(task, 0, x, y);
            *cell(task, 1, x, y) = cells[-1] + cells[1] + cells[-pitch] + cells[pitch];
        }
    return BERTH_OK;
}

static const berth_kind init = KIND("init", init_cpu);
static const berth_kind scale = KIND("scale", scale_cpu);
static const berth_kind norm = KIND("norm", norm_cpu);
static const berth_kind smooth = KIND("smooth", smooth_cpu);

static void splitting(void)
{
    berth_context *context = new_context();
    berth_data *matrix = filled(context, BERTH_SHAPE(double, 2000, 16), 0);
    berth_data *result = filled(context, BERTH_SHAPE(double, 1), 0);

    berth_tiling *tiles;
    berth_data_split(matrix, &(berth_tiling_desc){.axis = {{.extent = 1024}, {.count = 8}}},
                     &tiles);

    BERTH_SUBMIT(context, .kind = &init, BERTH_DEPS(berth_write(matrix)));
    for (uint64_t i = 0; i < berth_tiling_count(tiles); i++)
        BERTH_SUBMIT(context, .kind = &scale,
                     BERTH_DEPS(berth_update(berth_tiling_tile(tiles, i))));
    BERTH_SUBMIT(context, .kind = &norm, BERTH_DEPS(berth_read(matrix), berth_write(result)));

    EXPECT(berth_tiling_count(tiles) == 16 && element(result, 0) == 2000 * 15 * 16);
    finish(context);
}

/* The table of cuts. `extents` ends with a zero. */
static void expect_cut(berth_cut cut, const uint64_t *extents)
{
    berth_context *context = new_context();
    berth_tiling *tiles;
    berth_data_split(filled(context, BERTH_SHAPE(double, 10), 0),
                     &(berth_tiling_desc){.axis = {cut}}, &tiles);
    uint64_t count = 0;
    for (berth_box box; extents[count]; count++)
        EXPECT(berth_tiling_box(tiles, count, &box) == BERTH_OK && box.extent[0] == extents[count]);
    EXPECT(berth_tiling_count(tiles) == count);
    finish(context);
}

static void halos(void)
{
    const uint64_t side = 3 * 512, i = 4; /* the middle tile of nine */
    berth_context *context = new_context();
    berth_data *now = filled(context, BERTH_SHAPE(double, side, side), 0);
    berth_data *next = filled(context, BERTH_SHAPE(double, side, side), 0);
    BERTH_SUBMIT(context, .kind = &init, BERTH_DEPS(berth_write(now)));

    const berth_cut cut = {.extent = 512, .halo = 1};
    const berth_tiling_desc desc = {.axis = {cut, cut}, .corners = BERTH_OFF};
    berth_tiling *from, *to;
    berth_data_split(now, &desc, &from);
    berth_data_split(next, &desc, &to);

    BERTH_SUBMIT(context, .kind = &smooth,
                 BERTH_DEPS(berth_with_halo(berth_read(berth_tiling_tile(from, i))),
                            berth_write(berth_tiling_tile(to, i))));

    EXPECT(element(next, 512 * side + 512) == 4 * 512);
    EXPECT(element(next, 1023 * side + 1023) == 4 * 1023);
    EXPECT(element(next, 511 * side + 512) == 0);
    finish(context);
}

static void copying_a_box(void)
{
    const uint64_t width = 100, rows = 10;
    berth_context *context = new_context();
    berth_data *upper = filled(context, BERTH_SHAPE(double, width, rows + 2), 0);
    berth_data *lower = filled(context, BERTH_SHAPE(double, width, rows + 2), -1);
    BERTH_SUBMIT(context, .kind = &init, BERTH_DEPS(berth_write(upper)));

    const berth_box last_row = {.rank = 2, .origin = {0, rows}, .extent = {width, 1}};
    const berth_box ghost_row = {.rank = 2, .origin = {0, 0}, .extent = {width, 1}};
    berth_data_copy_box(lower, &ghost_row, upper, &last_row, NULL);

    EXPECT(element(lower, width - 1) == 10 && element(lower, width) == -1);
    finish(context);
}

static void resizing(void)
{
    const uint64_t count = 100;
    berth_context *context = new_context();
    berth_data *values = filled(context, BERTH_SHAPE(double, count), 7);

    berth_data_resize(&values, BERTH_SHAPE(double, 2 * count));

    EXPECT(element(values, count - 1) == 7);
    berth_data_copy(values, filled(context, BERTH_SHAPE(double, 2 * count), 8), NULL);
    EXPECT(element(values, 2 * count - 1) == 8);
    finish(context);
}

int main(void)
{
    splitting();
    expect_cut((berth_cut){.extent = 4}, (uint64_t[]){4, 4, 2, 0});
    expect_cut((berth_cut){.count = 4}, (uint64_t[]){3, 3, 2, 2, 0});
    expect_cut((berth_cut){.count = 2, .extents = (uint64_t[]){9, 1}}, (uint64_t[]){9, 1, 0});
    expect_cut((berth_cut){0}, (uint64_t[]){10, 0});
    halos();
    copying_a_box();
    resizing();
}
