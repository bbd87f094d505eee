/* The yardstick: one task at a time in the order of submission, with farthest-use eviction.
 *
 * It sees all tasks, whatever the window. It loses nothing to fragmentation or to work in flight,
 * never fetches what a task overwrites, and drops a temporary as soon as it has been used. */
#ifndef BENCHMARKS_TRAFFIC_MODEL_H
#define BENCHMARKS_TRAFFIC_MODEL_H

#include "benchmarks/traffic/graph.h"

/* The standard tiles' worth that goes up and down, with room for ROOM_TILES, until all results are
 * home. */
double model_tiles_moved(const graph *program);

#endif
