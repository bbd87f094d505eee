#include "benchmarks/traffic/workloads.h"

enum {
    ROW = 256,          /* tiles in a row that is swept */
    RANDOM_TILES = 384, /* three times the room */
    NEIGHBOURHOOD = 160,
    TASKS_PER_DRIFT = 8
};

static const graph_tile standard = {.parts = TILE_PARTS};

static uint32_t draw(uint64_t *state, uint32_t bound)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*state >> 32) * bound >> 32);
}

/* From a sixteenth of a tile to four tiles, and about one on average. */
static void vary_sizes(graph *self, uint64_t seed)
{
    static const uint32_t parts[] = {1, 2, 3, 4, 7, 8, 12, 16, 16, 24, 35, 64};
    for (uint32_t i = 0; i < self->tile_count; i++)
        self->tiles[i].parts = parts[draw(&seed, sizeof parts / sizeof *parts)];
}

static uint32_t lower(uint32_t i, uint32_t j)
{
    return i * (i + 1) / 2 + j;
}

static void update_by_columns(graph *self, uint32_t side, uint32_t k)
{
    for (uint32_t j = k + 1; j < side; j++)
        for (uint32_t i = j; i < side; i++)
            GRAPH_TASK(self, lower(i, j), lower(i, k), lower(j, k));
}

static void update_by_rows(graph *self, uint32_t side, uint32_t k)
{
    for (uint32_t i = k + 1; i < side; i++) {
        GRAPH_TASK(self, lower(i, i), lower(i, k));
        for (uint32_t j = k + 1; j < i; j++)
            GRAPH_TASK(self, lower(i, j), lower(i, k), lower(j, k));
    }
}

static void right_looking(graph *self, uint32_t side, void (*update)(graph *, uint32_t, uint32_t))
{
    graph_add_tiles(self, lower(side, 0), standard);
    for (uint32_t k = 0; k < side; k++) {
        for (uint32_t i = k; i < side; i++)
            GRAPH_TASK(self, lower(i, k), lower(k, k));
        update(self, side, k);
    }
}

static void cholesky(graph *self, uint32_t side, uint64_t seed)
{
    (void)seed;
    right_looking(self, side, update_by_columns);
}

static void row_cholesky(graph *self, uint32_t side, uint64_t seed)
{
    (void)seed;
    right_looking(self, side, update_by_rows);
}

static void lu(graph *self, uint32_t side, uint64_t seed)
{
    (void)seed;
    graph_add_tiles(self, side * side, standard);
    for (uint32_t k = 0; k < side; k++) {
        uint32_t pivot = k * side + k;
        GRAPH_TASK(self, pivot);
        for (uint32_t j = k + 1; j < side; j++)
            GRAPH_TASK(self, k * side + j, pivot);
        for (uint32_t i = k + 1; i < side; i++)
            GRAPH_TASK(self, i * side + k, pivot);
        for (uint32_t i = k + 1; i < side; i++)
            for (uint32_t j = k + 1; j < side; j++)
                GRAPH_TASK(self, i * side + j, i * side + k, k * side + j);
    }
}

static void gemm(graph *self, uint32_t side, uint64_t seed)
{
    (void)seed;
    uint32_t a = graph_add_tiles(self, side * side, standard);
    uint32_t b = graph_add_tiles(self, side * side, standard);
    uint32_t c = graph_add_tiles(self, side * side, standard);
    for (uint32_t k = 0; k < side; k++)
        for (uint32_t i = 0; i < side; i++)
            for (uint32_t j = 0; j < side; j++)
                GRAPH_TASK(self, c + i * side + j, a + i * side + k, b + k * side + j);
}

static uint32_t left_of(uint32_t i)
{
    return i > 0 ? i - 1 : i;
}

static uint32_t right_of(uint32_t i)
{
    return i + 1 < ROW ? i + 1 : i;
}

static void sweep(graph *self, uint32_t from, uint32_t to)
{
    for (uint32_t i = 0; i < ROW; i++)
        GRAPH_TASK(self, to + i, from + left_of(i), from + i, from + right_of(i));
}

static void sweeps(graph *self, uint32_t steps, uint64_t seed)
{
    (void)seed;
    graph_add_tiles(self, 2 * ROW, standard);
    for (uint32_t step = 0; step < steps; step++)
        sweep(self, step % 2 * ROW, (step + 1) % 2 * ROW);
}

/* Each sweep is scaled by the norm of the one before, so none can overtake another. */
static void normed_sweeps(graph *self, uint32_t steps, uint64_t seed)
{
    (void)seed;
    graph_add_tiles(self, 2 * ROW, standard);
    uint32_t norm = graph_add_tiles(self, 1, (graph_tile){.parts = 1});
    for (uint32_t step = 0; step < steps; step++) {
        uint32_t from = step % 2 * ROW, to = ROW - from;
        for (uint32_t i = 0; i < ROW; i++)
            GRAPH_TASK(self, to + i, from + left_of(i), from + i, from + right_of(i), norm);
        for (uint32_t i = 0; i < ROW; i++)
            GRAPH_TASK(self, norm, to + i);
    }
}

/* The program looks at each norm, as a test of convergence would, so only one sweep is in view. */
static void awaited_sweeps(graph *self, uint32_t steps, uint64_t seed)
{
    normed_sweeps(self, steps, seed);
    for (uint32_t step = 1; step <= steps; step++)
        self->tasks[step * 2 * ROW - 1].awaited = true;
}

/* As an array library would have it: each sweep but the last makes a new row. */
static void fresh_sweeps(graph *self, uint32_t steps, uint64_t seed)
{
    (void)seed;
    uint32_t from = graph_add_tiles(self, ROW, standard);
    for (uint32_t step = 1; step <= steps; step++) {
        graph_tile output = {.parts = TILE_PARTS, .temporary = step < steps};
        uint32_t to = graph_add_tiles(self, ROW, output);
        sweep(self, from, to);
        from = to;
    }
}

static void mixed_cholesky(graph *self, uint32_t side, uint64_t seed)
{
    cholesky(self, side, seed);
    vary_sizes(self, seed);
}

static void random_task(graph *self, uint32_t first, uint32_t among, uint64_t *seed)
{
    uint32_t tiles[3];
    for (uint32_t i = 0; i < 3; i++)
        tiles[i] = first + draw(seed, among);
    graph_add_task(self, tiles, 3);
}

static void random_tasks(graph *self, uint32_t tasks, uint64_t seed)
{
    graph_add_tiles(self, RANDOM_TILES, standard);
    for (uint32_t task = 0; task < tasks; task++)
        random_task(self, 0, RANDOM_TILES, &seed);
}

static void mixed_random_tasks(graph *self, uint32_t tasks, uint64_t seed)
{
    random_tasks(self, tasks, seed);
    vary_sizes(self, seed);
}

/* Random within a neighbourhood that moves on, so the order of submission is already good. */
static void drifting_tasks(graph *self, uint32_t tasks, uint64_t seed)
{
    graph_add_tiles(self, tasks / TASKS_PER_DRIFT + NEIGHBOURHOOD, standard);
    for (uint32_t task = 0; task < tasks; task++)
        random_task(self, task / TASKS_PER_DRIFT, NEIGHBOURHOOD, &seed);
}

const workload workloads[] = {
    {"cholesky", cholesky, .size = 24, .most_tiles = 1100},
    {"lu", lu, .size = 20, .most_tiles = 2000},
    {"gemm", gemm, .size = 16, .most_tiles = 3800},
    {"sweeps", sweeps, .size = 16, .most_tiles = 2500},
    {"row-cholesky", row_cholesky, .size = 24, .most_tiles = 1100},
    {"small-window", sweeps, .size = 200, .window = 1024},
    {"norm", normed_sweeps, .size = 16},
    {"awaited-norm", awaited_sweeps, .size = 16},
    {"fresh", fresh_sweeps, .size = 16},
    {"mixed", mixed_cholesky, .size = 24},
    {"mixed-random", mixed_random_tasks, .size = 4096},
    {"random", random_tasks, .size = 4096},
    {"drifting", drifting_tasks, .size = 4096},
    {"long-sweeps", sweeps, .size = 200},
    {"long-cholesky", cholesky, .size = 64},
    {"long-gemm", gemm, .size = 36},
    {0},
};

graph workload_graph(const workload *which, uint64_t seed)
{
    graph made = {0};
    which->build(&made, which->size, seed);
    return made;
}
