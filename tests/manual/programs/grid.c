/* Runs on: h100x1 h100x8 pciex4 */
#include "tests/manual/programs/expect.h"

#include <string.h>

enum {
    WIDTH = 1024,
    ROWS = 2048
};

/* Each cell becomes the sum of those above and below it. */
static berth_status smooth_cpu(berth_task *task)
{
    const double *now = berth_task_data(task, 0);
    double *next = berth_task_data(task, 1);
    berth_range rows = berth_task_share(task, 1).axis[1]; /* in the body */
    for (uint64_t y = rows.begin; y < rows.end; y = berth_range_next(rows, y))
        for (uint64_t i = y * WIDTH; i < (y + 1) * WIDTH; i++)
            next[i] = (y > 0 ? now[i - WIDTH] : 0) + (y + 1 < ROWS ? now[i + WIDTH] : 0);
    return BERTH_OK;
}

static const berth_kind smooth = KIND("smooth", smooth_cpu);

static void at_the_affine_place(berth_context *context, berth_data *now, berth_data *next)
{
    berth_exec gpus;
    berth_grid_of_devices(NULL, NULL, 0, &gpus); /* all of them */

    static const berth_reach own_rows = {0}, one_more_row = {.halo = {0, 1}};
    BERTH_SUBMIT(context, .kind = &smooth, .on = gpus,
                 BERTH_DEPS(berth_reaching(berth_read(now), &one_more_row),
                            berth_reaching(berth_write(next), &own_rows)));
}

static void at_a_composite(berth_context *context, berth_data *now, berth_data *next)
{
    berth_exec gpus;
    berth_place spread;
    berth_grid_of_devices(NULL, NULL, 0, &gpus);
    berth_place_composite(NULL, gpus, NULL, &spread); /* blocked along the slowest axis */

    static const berth_reach own_rows = {0}, one_more_row = {.halo = {0, 1}};
    BERTH_SUBMIT(context, .kind = &smooth, .on = gpus,
                 BERTH_DEPS(berth_reaching(berth_at(berth_read(now), spread), &one_more_row),
                            berth_reaching(berth_at(berth_write(next), spread), &own_rows)));
}

static void expect_smoothing(void (*submit)(berth_context *, berth_data *, berth_data *))
{
    static double now[ROWS][WIDTH], next[ROWS][WIDTH];
    memset(next, 0, sizeof next);
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < WIDTH; x++)
            now[y][x] = y;

    berth_machine_info machine;
    berth_machine_query(NULL, &machine);
    berth_context *context = new_context();
    berth_shape shape = BERTH_SHAPE(double, WIDTH, ROWS);
    submit(context, wrapped(context, now, shape), wrapped(context, next, shape));
    berth_context_wait(context);
    EXPECT(counters_of(context).devices_used == (uint64_t)machine.devices);
    finish(context);

    for (int y = 1; y < ROWS - 1; y++)
        EXPECT(next[y][0] == 2 * y && next[y][WIDTH - 1] == 2 * y);
}

int main(void)
{
    berth_device_info first;
    berth_device_query(NULL, 0, &first);
    expect_smoothing(at_the_affine_place);
    if (first.peers)
        expect_smoothing(at_a_composite);
}
