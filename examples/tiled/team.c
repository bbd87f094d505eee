#include "examples/tiled/team.h"

static bool is_good(bool good, failure *why)
{
    (void)why;
    return good;
}

static void keep(double *values, size_t count)
{
    (void)values;
    (void)count;
}

const rank_team one_process = {
    .ranks_on_node = 1,
    .grid = {1, 1},
    .create_context = berth_context_create,
    .all_good = is_good,
    .sum = keep,
};
