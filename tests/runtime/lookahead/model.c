/* The yardstick of benchmarks/out-of-core. */
#include "benchmarks/traffic/model.h"
#include "benchmarks/traffic/workloads.h"

#include <criterion/criterion.h>

static const graph_tile standard = {.parts = TILE_PARTS};

static void expect_traffic(graph *program, double tiles)
{
    double moved = model_tiles_moved(program);
    graph_destroy(program);
    cr_assert_eq(moved, tiles, "%g tiles moved, not %g", moved, tiles);
}

Test(model, gives_the_known_figures_for_the_four_classic_graphs)
{
    static const struct {
        const char *name;
        uint32_t tasks, tiles;
    } known[] = {
        {"cholesky", 2600, 1866}, {"lu", 2870, 2934}, {"gemm", 4096, 5344}, {"sweeps", 4096, 9507}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        cr_assert_str_eq(workloads[i].name, known[i].name);
        graph program = workload_graph(&workloads[i], 1);
        cr_assert_eq(program.task_count, known[i].tasks);
        expect_traffic(&program, known[i].tiles);
    }
}

Test(model, weighs_bytes)
{
    graph program = {0};
    uint32_t small = graph_add_tiles(&program, 1, (graph_tile){.parts = TILE_PARTS / 4});
    uint32_t large = graph_add_tiles(&program, 2, (graph_tile){.parts = 100 * TILE_PARTS});
    for (uint32_t i = 0; i < 3; i++)
        GRAPH_TASK(&program, small, large + i % 2);
    expect_traffic(&program, 3 * 100 + 2 * 0.25);
}

Test(model, moves_no_temporary_that_fits)
{
    graph program = {0};
    uint32_t result = graph_add_tiles(&program, 1, standard);
    for (int i = 0; i < 2 * ROOM_TILES; i++) {
        uint32_t fresh = graph_add_tiles(&program, 1, (graph_tile){TILE_PARTS, .temporary = true});
        GRAPH_TASK(&program, fresh, result);
        GRAPH_TASK(&program, result, fresh);
    }
    expect_traffic(&program, 2);
}
