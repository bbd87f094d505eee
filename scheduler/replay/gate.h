/* The kernel that decides whether a loop takes another turn. */
#ifndef BERTH_SCHEDULER_REPLAY_GATE_H
#define BERTH_SCHEDULER_REPLAY_GATE_H

#include "scheduler/replay/graph.h"

/* A gate sets the loop's condition. If it shuts, it also throws some of the report's switches. */
struct gate_orders {
    CUgraphConditionalHandle handle;
    uint32_t first_switch, switch_count;
    uint32_t enable;
};

/* Draws one with no leaders, and gives its task to the graph. */
berth_status gate_draw(struct graph *graph, struct sketch *sketch, const struct segment *segment,
                       struct gate_orders orders, CUgraphNode *node);

#endif
