#include "examples/plate/plate.h"

#include <stdlib.h>
#include <time.h>

#include "examples/common/memory_limit.h"

static void diffuse(plate sheet, const double *now, double *next, berth_range columns,
                    berth_range rows)
{
    for (uint64_t y = rows.begin; y < rows.end; y++)
        for (uint64_t x = columns.begin; x < columns.end; x++)
            next[y * sheet.size + x] = plate_next(sheet, now, x, y);
}

static void warm(double *cells, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        cells[i] += 1;
}

static berth_status diffuse_on_cpu(berth_task *task)
{
    const plate *sheet = berth_task_args(task);
    berth_share own = berth_task_member(task).share;
    diffuse(*sheet, berth_task_data(task, 0), berth_task_data(task, 1), own.axis[0], own.axis[1]);
    return BERTH_OK;
}

static berth_status warm_on_cpu(berth_task *task)
{
    /* On a simulated device, it is the task's cost that makes it last. */
    if (berth_task_device(task) < 0)
        nanosleep(&(struct timespec){.tv_nsec = 1000L * WARMING_MICROSECONDS}, NULL);
    warm(berth_task_data(task, 0), berth_task_extent(task, 0, 0) * berth_task_extent(task, 0, 1));
    return BERTH_OK;
}

const berth_kind diffuse_kind = {
    .name = "diffuse", .cuda = CUDA_BODY(diffuse_on_cuda), .cpu = diffuse_on_cpu};
const berth_kind warm_kind = {.name = "warm", .cuda = CUDA_BODY(warm_on_cuda), .cpu = warm_on_cpu};

/* Rough everywhere, so that every cell changes at each step and a stale one shows. */
void plate_start(plate sheet, double *cells)
{
    for (uint64_t y = 0; y < sheet.size; y++)
        for (uint64_t x = 0; x < sheet.size; x++)
            cells[y * sheet.size + x] = (double)(1 + (x * x + 3 * y * y + x * y) % 101);
}

double *plate_run_serially(plate sheet, uint64_t steps, const berth_box *warmed)
{
    uint64_t n = sheet.size;
    const berth_range all = {.end = n, .run = 1, .step = 1};
    double *now = allocate_or_exit(n * n, sizeof *now);
    double *next = allocate_or_exit(n * n, sizeof *next);
    plate_start(sheet, now);
    for (uint64_t step = 0; step < steps; step++) {
        if (warmed)
            warm(now + warmed->origin[1] * n, warmed->extent[1] * n);
        diffuse(sheet, now, next, all, all);
        double *old = now;
        now = next;
        next = old;
    }
    free(next);
    return now;
}
