/* Heat spreads over a plate whose rows are shared out among all the GPUs. Each step is one task on
 * their grid, in which a member waits only for its neighbours. The bodies are in plate/. */
#include <berth/berth.h>
#include <stdlib.h>

#include "examples/common/command.h"
#include "examples/common/failure.h"
#include "examples/common/fleet.h"
#include "examples/common/memory_limit.h"
#include "examples/plate/plate.h"

typedef struct simulation {
    plate sheet;
    uint64_t steps;
    bool slow, affine, json;

    fleet node;
    berth_place place;
    failure why_affine;
    berth_exec slow_member;
    berth_box slow_share;
} simulation;

static void diffuse(const simulation *run, berth_data *now, berth_data *next)
{
    const berth_reach own_cells = {0};
    const berth_reach neighbours = {.halo = {1, 1}, .periodic = run->sheet.periodic ? 1 | 2 : 0};
    const uint64_t share = run->sheet.size * run->sheet.size / run->node.members;
    command_check(BERTH_SUBMIT(
        run->node.context, .kind = &diffuse_kind, .on = run->node.grid, BERTH_ARGS(run->sheet),
        BERTH_DEPS(berth_reaching(berth_at(berth_read(now), run->place), &neighbours),
                   berth_reaching(berth_at(berth_write(next), run->place), &own_cells)),
        .cost.bytes = 2 * sizeof(double) * (double)share));
}

/* More work for one member, on cells that its neighbours are about to read. */
static void warm(const simulation *run, berth_data *now)
{
    command_check(BERTH_SUBMIT(
        run->node.context, .kind = &warm_kind, .on = run->slow_member,
        BERTH_DEPS(berth_within(berth_at(berth_update(now), run->place), &run->slow_share)),
        .cost.seconds = 1e-6 * WARMING_MICROSECONDS));
}

/* Starts from the first of the two, and returns the one that has the result. */
static berth_data *take_steps(const simulation *run, berth_data *const cells[2])
{
    for (uint64_t step = 0; step < run->steps; step++) {
        if (run->slow)
            warm(run, cells[step % 2]);
        diffuse(run, cells[step % 2], cells[(step + 1) % 2]);
    }
    return cells[run->steps % 2];
}

/* On a composite, kernels read their halos straight from their neighbours' memory. At the affine
 * place each member has an instance of its own, and Berth copies the halos. */
static void choose_place(simulation *run)
{
    run->place = berth_place_affine();
    if (run->affine) {
        failure_set(&run->why_affine, "--affine was given");
        return;
    }
    berth_status status =
        berth_place_composite(run->node.machine, run->node.grid, NULL, &run->place);
    if (status == BERTH_ERROR_UNSUPPORTED)
        failure_set(&run->why_affine, "%s", berth_last_error());
    else
        command_check(status);
}

/* The owner of the middle cell, since on a small plate some members own nothing. */
static void choose_slow_member(simulation *run, berth_shape shape)
{
    const uint64_t n = run->sheet.size, middle[] = {n / 2, n / 2};
    berth_grid_shape grid = berth_grid_shape_of(run->node.grid);
    uint32_t owner;
    berth_share share;
    command_check(berth_partition_owner(NULL, shape, grid, middle, &owner));
    command_check(berth_partition_share(NULL, shape, grid, owner, &share));
    run->slow_member = fleet_member(&run->node, owner);
    run->slow_share = (berth_box){
        .rank = 2,
        .origin = {0, share.axis[1].begin},
        .extent = {n, berth_range_count(share.axis[1])},
    };
}

typedef struct outcome {
    double seconds, hottest;
    bool verified;
} outcome;

static void examine(const simulation *run, const double *cells, outcome *result)
{
    uint64_t count = run->sheet.size * run->sheet.size;
    double *expected =
        plate_run_serially(run->sheet, run->steps, run->slow ? &run->slow_share : NULL);
    result->verified = true;
    for (uint64_t i = 0; i < count; i++) {
        result->verified = result->verified && cells[i] == expected[i];
        result->hottest = cells[i] > result->hottest ? cells[i] : result->hottest;
    }
    free(expected);
}

static outcome simulate(simulation *run)
{
    berth_shape shape = BERTH_SHAPE(double, run->sheet.size, run->sheet.size);
    choose_place(run);
    choose_slow_member(run, shape);

    berth_data *cells[2];
    berth_lease *lease;
    command_check(berth_data_create(run->node.context, shape, &cells[0]));
    command_check(berth_data_create(run->node.context, shape, &cells[1]));
    command_check(berth_data_acquire(cells[0], berth_place_host(), BERTH_WRITE, &lease));
    plate_start(run->sheet, berth_lease_data(lease));
    command_check(berth_lease_release(lease));

    double start = berth_machine_now(run->node.machine);
    berth_data *last = take_steps(run, cells);
    command_check(berth_data_acquire(last, berth_place_host(), BERTH_READ, &lease));
    outcome result = {.seconds = berth_machine_now(run->node.machine) - start};
    examine(run, berth_lease_data(lease), &result);
    command_check(berth_lease_release(lease));
    return result;
}

static void parse(simulation *run, int argc, char **argv)
{
    const command_option options[] = {
        {"size", "N", "cells along each side (default 2048)", .count = &run->sheet.size},
        {"steps", "N", "steps of time (default 50)", .count = &run->steps},
        {"periodic", NULL, "join opposite edges", .flag = &run->sheet.periodic},
        {"slow", NULL, "give one member 0.5 ms more work before each step", .flag = &run->slow},
        {"affine", NULL, "copy halos even where GPUs are peers", .flag = &run->affine},
        {0},
    };
    const command program = {
        .name = "heat",
        .summary = "Spreads heat over a square plate on all the GPUs, or else on CPUs, and checks\n"
                   "every cell against a serial run.",
        .options = options,
    };
    run->json = command_parse(&program, argc, argv);
}

int main(int argc, char **argv)
{
    simulation run = {.sheet.size = 2048, .steps = 50};
    parse(&run, argc, argv);
    /* Two steps each for the tasks, for simulated devices and for the serial run. */
    double side = (double)run.sheet.size;
    require_memory(6 * sizeof(double) * side * side, "the plate");

    run.node = fleet_open(diffuse_kind.cuda != NULL);
    outcome result = simulate(&run);
    fleet_close(&run.node);

    bool composite = berth_place_is(run.place, BERTH_PLACE_COMPOSITE);
    report out = report_begin(run.json);
    report_fleet(&out, &run.node);
    report_text(&out, "place", composite ? "composite" : "affine");
    if (!composite)
        report_text(&out, "why_not_composite", run.why_affine.message);
    report_count(&out, "size", run.sheet.size);
    report_count(&out, "steps", run.steps);
    report_number(&out, "hottest", result.hottest, 6, NULL);
    report_seconds(&out, "seconds", result.seconds, &run.node);
    report_verdict(&out, &run.node, result.verified);
}
