/* A graph, run as an ordinary program would run it: wrap, submit, wait. */
#ifndef BENCHMARKS_TRAFFIC_RUN_H
#define BENCHMARKS_TRAFFIC_RUN_H

#include <berth/berth.h>

#include "benchmarks/traffic/graph.h"

enum {
    TILE_GRAIN = 256 * TILE_PARTS /* so that no part of a tile is padded */
};

typedef struct run_settings {
    berth_machine *machine;
    uint64_t tile_bytes; /* a multiple of TILE_GRAIN */
    uint64_t window;     /* zero for the default */
    double task_seconds; /* that a kernel lasts */
    bool hinted;         /* tasks say so. If not, a simulated kernel is over at once. */
} run_settings;

typedef struct run_result {
    bool on_device;
    double tiles_up, tiles_down, peak_tiles;
    double seconds;
    bool verified; /* against a serial run */
} run_result;

/* Uses the first device, with room for ROOM_TILES, or else the CPUs. Exits on any failure. */
run_result run_graph(const graph *program, const run_settings *settings);

#endif
