/* Heat on a plate that stays on the devices: a task for each tile and step, which reads the tile
 * with its halo. Only the steps are timed. */
#include "benchmarks/speedup/cells.h"
#include "benchmarks/speedup/workload.h"
#include "examples/common/command.h"
#include "examples/common/memory_limit.h"
#include "examples/plate/plate.h"

#include <stdlib.h>

static berth_status start_on_cpu(berth_task *task)
{
    const patch *at = berth_task_args(task);
    cells tile = cells_of(task, 0);
    for (int64_t y = 0; y < tile.height; y++)
        for (int64_t x = 0; x < tile.width; x++)
            cell_start(*at, tile, x, y);
    return BERTH_OK;
}

static berth_status step_on_cpu(berth_task *task)
{
    const patch *at = berth_task_args(task);
    cells now = cells_of(task, 0), next = cells_of(task, 1);
    for (int64_t y = 0; y < next.height; y++)
        for (int64_t x = 0; x < next.width; x++)
            cell_step(*at, now, next, x, y);
    return BERTH_OK;
}

#ifdef HAVE_KERNELS
static const char *const absent = NULL;
#else
static const char *const absent = "this build has no nvcc";

/* A task needs a `cuda` body to be given to a device, even to a simulated one. */
static berth_status lack_kernels(berth_task *task)
{
    return berth_task_fail(task, "%s", absent);
}

#define start_on_cuda lack_kernels
#define step_on_cuda lack_kernels
#endif

static const berth_kind start_kind = {.name = "start", .cuda = start_on_cuda, .cpu = start_on_cpu};
static const berth_kind step_kind = {.name = "step", .cuda = step_on_cuda, .cpu = step_on_cpu};

typedef struct heating {
    berth_machine *machine;
    problem sizes;
    bool computes;
} heating;

/* Where a window of that width starts, if it is centred on a cell but stays on the plate. */
static uint64_t window_origin(problem sizes, uint64_t width, uint64_t cell)
{
    uint64_t origin = cell > sizes.steps ? cell - sizes.steps : 0;
    return origin + width < sizes.size ? origin : sizes.size - width;
}

/* A cell's last value, from a serial run on the window that can affect it. */
static double expected_at(problem sizes, uint64_t column, uint64_t row)
{
    uint64_t width = sizes.steps < sizes.size / 2 ? 2 * sizes.steps + 1 : sizes.size;
    uint64_t left = window_origin(sizes, width, column), top = window_origin(sizes, width, row);
    uint64_t count = width * width;
    double *both = allocate_or_exit(count, 2 * sizeof *both);
    for (uint64_t cell = 0; cell < count; cell++)
        both[cell] = cell_at_first(left + cell % width, top + cell / width);
    for (uint64_t step = 0; step < sizes.steps; step++)
        for (uint64_t cell = 0; cell < count; cell++)
            both[(step + 1) % 2 * count + cell] = plate_next(
                (plate){.size = width}, both + step % 2 * count, cell % width, cell / width);
    double value = both[sizes.steps % 2 * count + (row - top) * width + column - left];
    free(both);
    return value;
}

static berth_box box_of(const berth_tiling *tiling, uint64_t index)
{
    berth_box box;
    command_check(berth_tiling_box(tiling, index, &box));
    return box;
}

/* Looks at each tile's first cell, where four tiles meet. */
static void check(const heating *job, berth_context *context, const berth_tiling *tiling)
{
    const berth_box corner = {.rank = 2, .extent = {1, 1}};
    for (uint64_t index = 0; index < berth_tiling_count(tiling); index++) {
        double got = 0;
        berth_data *cell;
        command_check(berth_data_wrap(context, &got, BERTH_SHAPE(double, 1, 1), &cell));
        command_check(
            berth_data_copy_box(cell, &corner, berth_tiling_tile(tiling, index), &corner, NULL));
        command_check(berth_data_unwrap(cell));
        berth_box box = box_of(tiling, index);
        double expected = expected_at(job->sizes, box.origin[0], box.origin[1]);
        if (got != expected)
            command_fail("a cell is %.17g, but a serial run gives %.17g", got, expected);
    }
}

/* With no `now`, it gives the tiles their first values. */
static void sweep(const heating *job, berth_context *context, const berth_tiling *now,
                  const berth_tiling *next)
{
    for (uint64_t index = 0; index < berth_tiling_count(next); index++) {
        berth_box box = box_of(next, index);
        patch at = {job->sizes.size, box.origin[0], box.origin[1]};
        double bytes = (double)(box.extent[0] * box.extent[1] * sizeof(double));
        berth_dep output = berth_write(berth_tiling_tile(next, index));
        if (!now) {
            command_check(BERTH_SUBMIT(context, .kind = &start_kind, BERTH_ARGS(at),
                                       BERTH_DEPS(output), .cost.bytes = bytes));
            continue;
        }
        berth_dep input = berth_with_halo(berth_read(berth_tiling_tile(now, index)));
        command_check(BERTH_SUBMIT(context, .kind = &step_kind, BERTH_ARGS(at),
                                   BERTH_DEPS(input, output), .cost.bytes = 2 * bytes));
    }
}

static void heat(void *state, berth_context *context, lap *timed)
{
    const heating *job = state;
    const berth_data_desc sheet = {.name = "plate",
                                   .shape = BERTH_SHAPE(double, job->sizes.size, job->sizes.size)};
    const berth_cut cut = {.extent = job->sizes.tile, .halo = 1};
    const berth_tiling_desc cuts = {.axis = {cut, cut}, .corners = BERTH_OFF};
    berth_data *plates[2];
    berth_tiling *tilings[2];
    for (int i = 0; i < 2; i++) {
        command_check(berth_data_define(context, &sheet, &plates[i]));
        command_check(berth_data_split(plates[i], &cuts, &tilings[i]));
    }
    sweep(job, context, NULL, tilings[0]);
    command_check(berth_context_wait(context));

    lap_begin(job->machine, context, timed);
    for (uint64_t step = 0; step < job->sizes.steps; step++)
        sweep(job, context, tilings[step % 2], tilings[(step + 1) % 2]);
    command_check(berth_context_wait(context));
    lap_end(job->machine, context, timed);

    if (job->computes)
        check(job, context, tilings[job->sizes.steps % 2]);
    for (int i = 0; i < 2; i++)
        berth_data_destroy(plates[i]);
    command_check(berth_context_wait(context));
}

static void *open_plate(berth_machine *machine, problem sizes, bool computes)
{
    heating *job = allocate_or_exit(1, sizeof *job);
    *job = (heating){.machine = machine, .sizes = sizes, .computes = computes};
    return job;
}

workload stencil_workload(void)
{
    return (workload){
        .name = "stencil",
        .absent = absent,
        .real = {.size = 32768, .tile = 4096, .steps = 50},
        .simulated = {.size = 65536, .tile = 8192, .steps = 50},
        .open = open_plate,
        .run = heat,
        .close = free,
    };
}
