/* cholesky on the ranks of an MPI job. The algorithm, in tiled/algorithm.c, is the same: only the
 * context differs, and each tile has an owner, which alone allocates, fills and checks it. */
#include <stdlib.h>
#include <sys/resource.h>

#include "examples/common/command.h"
#include "examples/common/memory_limit.h"
#include "examples/tiled/program.h"
#include "examples/world/world.h"

/* Rank 0 goes first, so that help and complaints are printed once. */
static request parse_in_turn(int rank, int argc, char **argv)
{
    if (rank != 0)
        world_follow();
    request asked = parse_request("cholesky-mpi", true, argc, argv);
    if (rank == 0)
        world_let_go_on();
    return asked;
}

static void combine_ranks(outcome *result)
{
    berth_counters *counters = &result->counters;
    uint64_t *const totals[] = {
        &counters->devices_used, &counters->tasks_on_device, &counters->tasks_on_host,
        &counters->bytes_up,     &counters->bytes_down,      &counters->bytes_peer,
        &counters->bytes_sent,
    };
    for (size_t i = 0; i < sizeof totals / sizeof *totals; i++)
        *totals[i] = world_total(*totals[i]);
    counters->peak_device_bytes = world_most(counters->peak_device_bytes);
    result->seconds = world_longest(result->seconds);
}

static uint64_t peak_resident_bytes(void)
{
    struct rusage usage = {0};
    (void)getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_maxrss * 1024;
}

/* Tile (i, k) is read only once it is final, by the tasks that update the rest of row i and all of
 * column i. They run on those tiles' owners, and it goes once to each. */
static uint64_t count_readers(const tiled_matrix *sizes, berth_rank_grid grid, uint64_t i,
                              uint64_t k, bool *has_it)
{
    has_it[berth_owner_cyclic(i, k, grid)] = true;
    for (uint64_t other = k + 1; other < sizes->side; other++)
        has_it[other < i ? berth_owner_cyclic(i, other, grid)
                         : berth_owner_cyclic(other, i, grid)] = true;

    uint64_t holders = 0;
    for (int rank = 0; rank < grid.rows * grid.columns; rank++) {
        holders += has_it[rank];
        has_it[rank] = false;
    }
    return holders - 1;
}

static uint64_t expected_bytes(const rank_team *team, uint64_t n, uint64_t tile)
{
    const tiled_matrix sizes = {.n = n, .tile = tile, .side = (n + tile - 1) / tile};
    bool *has_it = allocate_or_exit((size_t)team_size(team), sizeof *has_it);
    uint64_t elements = 0;
    for (uint64_t k = 0; k < sizes.side; k++)
        for (uint64_t i = k; i < sizes.side; i++)
            elements += count_readers(&sizes, team->grid, i, k, has_it) *
                        tiled_matrix_extent(&sizes, i) * tiled_matrix_extent(&sizes, k);
    free(has_it);
    return elements * sizeof(double);
}

int main(int argc, char **argv)
{
    const rank_team team = world_start(&argc, &argv);
    request asked = parse_in_turn(team.rank, argc, argv);

    outcome result = {0};
    failure why;
    bool good = run_request(&team, &asked, &result, &why);
    combine_ranks(&result);
    uint64_t peak_rank_bytes = world_most(peak_resident_bytes());
    if (team.rank != 0)
        world_follow(); /* to the end */
    if (!good)
        command_fail("%s", why.message);

    uint64_t bytes_expected = expected_bytes(&team, result.n, result.tile);
    report out = report_begin(asked.json);
    report_outcome(&out, &result);
    report_count(&out, "ranks", (uint64_t)team_size(&team));
    report_bytes(&out, "bytes_sent", result.counters.bytes_sent);
    report_bytes(&out, "bytes_expected", bytes_expected);
    report_bytes(&out, "peak_rank_bytes", peak_rank_bytes);
    report_end(&out);
    return 0;
}
