/* A program as a table of tasks over tiles, so that Berth, a serial run and a model can each follow
 * it. Every function here exits if memory runs out. */
#ifndef BENCHMARKS_TRAFFIC_GRAPH_H
#define BENCHMARKS_TRAFFIC_GRAPH_H

#include <stdbool.h>
#include <stdint.h>

enum {
    TILE_PARTS = 16, /* sizes are in these parts of a standard tile */
    ROOM_TILES = 128,
    MOST_INPUTS = 4
};

typedef struct graph_tile {
    uint32_t parts;
    /* It has no home: its first task creates and overwrites it, and its last destroys it. */
    bool temporary;
    uint32_t first_task, last_task;
} graph_tile;

/* A task reads its inputs and updates its output. They are all distinct. */
typedef struct graph_task {
    uint32_t tiles[1 + MOST_INPUTS]; /* the output, then the inputs */
    uint32_t count;
    bool awaited; /* the program waits for its output before it goes on */
} graph_task;

typedef struct graph {
    graph_tile *tiles;
    graph_task *tasks;
    uint32_t tile_count, task_count;
} graph;

/* Adds tiles that are alike, and returns the index of the first. */
uint32_t graph_add_tiles(graph *self, uint32_t count, graph_tile like);

/* GRAPH_TASK(self, output, inputs...). A tile that is named twice counts once. */
#define GRAPH_TASK(self, ...)                             \
    graph_add_task(self, (const uint32_t[]){__VA_ARGS__}, \
                   sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
void graph_add_task(graph *self, const uint32_t *tiles, uint32_t count);

void graph_destroy(graph *self);

static inline bool graph_creates(const graph *self, uint32_t task, uint32_t tile)
{
    return self->tiles[tile].temporary && self->tiles[tile].first_task == task;
}

static inline bool graph_destroys(const graph *self, uint32_t task, uint32_t tile)
{
    return self->tiles[tile].temporary && self->tiles[tile].last_task == task;
}

#endif
