/* The graph of a segment that loops on its device:
 *
 *   gate -> while { the segment -> gate }
 *
 * A gate is a kernel of one thread. It opens if the report has turns left, and the condition, if
 * there is one, is not zero; and it then takes a turn from the report. */
#ifndef BERTH_SCHEDULER_REPLAY_LOOP_H
#define BERTH_SCHEDULER_REPLAY_LOOP_H

#include "scheduler/replay/graph.h"

/* Gives the graph its source. The arguments are those of graph_build. */
berth_status loop_draw(struct graph *graph, struct scheduler *scheduler, struct segment *segment,
                       uint32_t *culprit);

#endif
