/* The processes that share a matrix, and what they do together. Each calls these functions in the
 * same order. */
#ifndef EXAMPLES_TILED_TEAM_H
#define EXAMPLES_TILED_TEAM_H

#include <berth/context.h>
#include <berth/ranks.h>

#include "examples/common/failure.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rank_team {
    int rank;
    int ranks_on_node;
    berth_rank_grid grid;

    berth_status (*create_context)(const berth_context_desc *desc, berth_context **context);
    /* Whether all are good. If not, each is given the failure of the lowest rank that has one. */
    bool (*all_good)(bool good, failure *why);
    /* Replaces each value by its sum over the ranks. */
    void (*sum)(double *values, size_t count);
} rank_team;

extern const rank_team one_process;

static inline int team_size(const rank_team *team)
{
    return team->grid.rows * team->grid.columns;
}

#ifdef __cplusplus
}
#endif

#endif
