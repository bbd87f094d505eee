#include "benchmarks/traffic/graph.h"

#include <stdlib.h>

#include "examples/common/command.h"

#define UNUSED UINT32_MAX

/* An array's capacity is the power of two that its count has reached. */
static void *with_room_for_another(void *array, size_t count, size_t size)
{
    if (count & (count - 1))
        return array;
    void *grown = reallocarray(array, count ? 2 * count : 1, size);
    if (!grown)
        command_fail("no memory for the table of tasks");
    return grown;
}

uint32_t graph_add_tiles(graph *self, uint32_t count, graph_tile like)
{
    like.first_task = like.last_task = UNUSED;
    for (uint32_t i = 0; i < count; i++) {
        self->tiles = with_room_for_another(self->tiles, self->tile_count, sizeof like);
        self->tiles[self->tile_count++] = like;
    }
    return self->tile_count - count;
}

void graph_add_task(graph *self, const uint32_t *tiles, uint32_t count)
{
    graph_task task = {0};
    for (uint32_t i = 0; i < count; i++) {
        graph_tile *tile = &self->tiles[tiles[i]];
        if (tile->last_task == self->task_count)
            continue;
        if (tile->first_task == UNUSED)
            tile->first_task = self->task_count;
        tile->last_task = self->task_count;
        task.tiles[task.count++] = tiles[i];
    }
    self->tasks = with_room_for_another(self->tasks, self->task_count, sizeof task);
    self->tasks[self->task_count++] = task;
}

void graph_destroy(graph *self)
{
    free(self->tiles);
    free(self->tasks);
    *self = (graph){0};
}
