/* Berth added to a program that already owns a slab of a plate and a stream on each GPU (slabs/).
 * It wraps the slabs where they are, runs the kernels in the program's streams, and moves only the
 * ghost rows. The program needs no event or synchronisation of its own. */
#include <berth/berth.h>
#include <stdlib.h>
#include <string.h>

#include "examples/common/command.h"
#include "examples/common/fleet.h"
#include "examples/common/memory_limit.h"
#include "examples/plate/plate.h"
#include "examples/slabs/slabs.h"

typedef struct wrapped_slab {
    slab own;
    berth_data *cells[2];
} wrapped_slab;

typedef struct simulation {
    uint64_t size, steps, count;
    fleet node;
    wrapped_slab *slabs;
} simulation;

static berth_box rows_of(const slab *part, uint64_t first, uint64_t count)
{
    return (berth_box){.rank = 2, .origin = {0, first}, .extent = {part->shape.width, count}};
}

static void exchange(const wrapped_slab *upper, const wrapped_slab *lower, uint64_t parity)
{
    uint64_t rows = upper->own.shape.rows;
    const berth_box last = rows_of(&upper->own, rows, 1), below = rows_of(&upper->own, rows + 1, 1);
    const berth_box first = rows_of(&lower->own, 1, 1), above = rows_of(&lower->own, 0, 1);
    berth_data *up = upper->cells[parity], *down = lower->cells[parity];
    command_check(berth_data_copy_box(down, &above, up, &last, NULL));
    command_check(berth_data_copy_box(up, &below, down, &first, NULL));
}

static void relax(berth_context *context, const wrapped_slab *wrapped, uint64_t parity)
{
    const slab *part = &wrapped->own;
    const berth_box own_rows = rows_of(part, 1, part->shape.rows);
    command_check(
        BERTH_SUBMIT(context, .kind = &relax_kind,
                     .on = part->device < 0 ? berth_exec_host() : berth_exec_stream(part->stream),
                     BERTH_ARGS(part->shape),
                     BERTH_DEPS(berth_read(wrapped->cells[parity]),
                                berth_within(berth_write(wrapped->cells[!parity]), &own_rows)),
                     .cost.bytes = 2 * (double)slab_bytes(part->shape)));
}

static void take_steps(const simulation *run)
{
    wrapped_slab *slabs = run->slabs, *end = slabs + run->count;
    for (wrapped_slab *each = slabs; each < end; each++)
        for (int parity = 0; parity < 2; parity++)
            command_check(berth_data_wrap(run->node.context, each->own.cells[parity],
                                          BERTH_SHAPE(double, run->size, each->own.shape.rows + 2),
                                          &each->cells[parity]));
    for (uint64_t step = 0; step < run->steps; step++) {
        for (wrapped_slab *each = slabs + 1; each < end; each++)
            exchange(each - 1, each, step % 2);
        for (wrapped_slab *each = slabs; each < end; each++)
            relax(run->node.context, each, step % 2);
    }
    for (wrapped_slab *each = slabs; each < end; each++)
        for (int parity = 0; parity < 2; parity++)
            command_check(berth_data_unwrap(each->cells[parity]));
}

/* The parts of a split GPU share its memory, so slabs go to whole GPUs. */
static void deal_slabs(simulation *run, const double *cells)
{
    const fleet *node = &run->node;
    bool on_host = fleet_member(node, 0).kind == BERTH_EXEC_HOST;
    uint64_t holders = on_host ? node->members : node->members / node->device_split;
    if (!run->count)
        run->count = holders > 1 ? holders : 2;
    if (run->count > run->size)
        run->count = run->size;
    run->slabs = allocate_or_exit(run->count, sizeof *run->slabs);
    for (uint64_t index = 0; index < run->count; index++) {
        uint64_t first = run->size * index / run->count, end = run->size * (index + 1) / run->count;
        slab *part = &run->slabs[index].own;
        *part = (slab){
            .shape = {run->size, first, end - first},
            .device = on_host ? -1 : (int)(index * holders / run->count * node->device_split),
            .on_cuda = !on_host && !node->simulated,
        };
        slab_open(part, node->machine, cells);
    }
}

static bool parse(simulation *run, int argc, char **argv)
{
    const command_option options[] = {
        {"size", "N", "cells along each side (default 2048)", .count = &run->size},
        {"steps", "N", "steps of time (default 50)", .count = &run->steps},
        {"slabs", "N", "slabs (default one a GPU, and at least 2)", .count = &run->count},
        {0},
    };
    const command program = {
        .name = "halo",
        .summary = "Spreads heat over slabs whose memory and streams are the program's own. Berth\n"
                   "exchanges their ghost rows. Checks every cell against a serial run.",
        .options = options,
    };
    return command_parse(&program, argc, argv);
}

int main(int argc, char **argv)
{
    simulation run = {.size = 2048, .steps = 50};
    bool json = parse(&run, argc, argv);
    /* The plate, two steps of the serial run, and two of slabs that may be mostly ghost rows. */
    require_memory(9 * sizeof(double) * (double)run.size * (double)run.size, "the plate");
    const plate sheet = {.size = run.size};
    double *cells = allocate_or_exit(run.size * run.size, sizeof *cells);
    plate_start(sheet, cells);

    run.node = fleet_open(relax_kind.cuda != NULL);
    deal_slabs(&run, cells);
    double start = berth_machine_now(run.node.machine);
    take_steps(&run);
    double seconds = berth_machine_now(run.node.machine) - start;
    for (uint64_t index = 0; index < run.count; index++)
        slab_close(&run.slabs[index].own, run.node.machine, run.steps, cells);
    fleet_close(&run.node);

    double *expected = plate_run_serially(sheet, run.steps, NULL);
    bool verified = memcmp(cells, expected, run.size * run.size * sizeof *cells) == 0;
    free(expected);
    free(cells);
    free(run.slabs);

    report out = report_begin(json);
    report_fleet(&out, &run.node);
    report_count(&out, "size", run.size);
    report_count(&out, "steps", run.steps);
    report_count(&out, "slabs", run.count);
    report_seconds(&out, "seconds", seconds, &run.node);
    report_bytes(&out, "halo_bytes", run.steps * 2 * (run.count - 1) * run.size * sizeof(double));
    report_bytes(&out, "bytes_local", run.node.counters.bytes_local);
    report_bytes(&out, "bytes_host", run.node.counters.bytes_host);
    report_verdict(&out, &run.node, verified);
}
