/* Ranks and owners, as numbers. */
#include "runtime/cluster/cluster.h"

#include <berth/ranks.h>

int berth_context_rank(const berth_context *context)
{
    return context && context->cluster ? context->cluster->rank : 0;
}

int berth_context_ranks(const berth_context *context)
{
    return !context ? 0 : context->cluster ? context->cluster->ranks : 1;
}

int berth_data_owner(const berth_data *data)
{
    return data && data->sharing ? data->sharing->owner : 0;
}

int berth_owner_blocked(uint64_t index, uint64_t count, int ranks)
{
    if (ranks < 1 || index >= count)
        return BERTH_NO_RANK;
    uint64_t run = count / (uint64_t)ranks;
    uint64_t longer_runs = count % (uint64_t)ranks;
    uint64_t in_longer_runs = longer_runs * run + longer_runs;
    return (int)(index < in_longer_runs ? index / (run + 1) : (index - longer_runs) / run);
}

berth_rank_grid berth_rank_grid_of(int ranks)
{
    int rows = 1;
    for (int divisor = 2; divisor <= ranks / divisor; divisor++)
        if (ranks % divisor == 0)
            rows = divisor;
    return (berth_rank_grid){rows, ranks / rows};
}

int berth_owner_cyclic(uint64_t i, uint64_t j, berth_rank_grid grid)
{
    if (grid.rows < 1 || grid.columns < 1 || grid.rows > INT32_MAX / grid.columns)
        return BERTH_NO_RANK;
    return (int)(i % (uint64_t)grid.rows) * grid.columns + (int)(j % (uint64_t)grid.columns);
}
