#include "benchmarks/traffic/model.h"

#include <stdlib.h>

#include "examples/common/memory_limit.h"

#define NEVER UINT32_MAX

enum {
    ROOM_PARTS = ROOM_TILES * TILE_PARTS
};

typedef struct tile_state {
    uint32_t next_use;
    bool resident, dirty;
} tile_state;

typedef struct model {
    const graph *program;
    tile_state *tiles;
    uint32_t residents[ROOM_PARTS];
    uint32_t resident_count, parts_held;
    uint64_t parts_moved;
} model;

/* For each task, when each of its tiles is used next. */
static graph_task *find_next_uses(model *self)
{
    const graph *program = self->program;
    graph_task *next = allocate_or_exit(program->task_count, sizeof *next);
    for (uint32_t tile = 0; tile < program->tile_count; tile++)
        self->tiles[tile].next_use = NEVER;
    for (uint32_t task = program->task_count; task-- > 0;) {
        for (uint32_t i = 0; i < program->tasks[task].count; i++) {
            tile_state *tile = &self->tiles[program->tasks[task].tiles[i]];
            next[task].tiles[i] = tile->next_use;
            tile->next_use = task;
        }
    }
    return next;
}

/* Of two that one task needs next, a clean one is cheaper to lose. */
static bool goes_before(const tile_state *a, const tile_state *b)
{
    return a->next_use != b->next_use ? a->next_use > b->next_use : a->dirty < b->dirty;
}

static void evict_farthest(model *self)
{
    uint32_t *victim = self->residents;
    for (uint32_t i = 1; i < self->resident_count; i++)
        if (goes_before(&self->tiles[self->residents[i]], &self->tiles[*victim]))
            victim = &self->residents[i];

    tile_state *state = &self->tiles[*victim];
    uint32_t parts = self->program->tiles[*victim].parts;
    self->parts_moved += state->dirty ? parts : 0;
    self->parts_held -= parts;
    state->resident = state->dirty = false;
    *victim = self->residents[--self->resident_count];
}

static void bring(model *self, uint32_t task, uint32_t tile)
{
    if (self->tiles[tile].resident)
        return;
    uint32_t parts = self->program->tiles[tile].parts;
    while (self->parts_held + parts > ROOM_PARTS)
        evict_farthest(self);
    self->parts_moved += graph_creates(self->program, task, tile) ? 0 : parts;
    self->parts_held += parts;
    self->tiles[tile].resident = true;
    self->residents[self->resident_count++] = tile;
}

static void run_task(model *self, uint32_t task, const graph_task *next_uses)
{
    const graph_task *used = &self->program->tasks[task];
    for (uint32_t i = 1; i < used->count; i++)
        bring(self, task, used->tiles[i]);
    bring(self, task, used->tiles[0]);
    self->tiles[used->tiles[0]].dirty = !used->awaited;
    self->parts_moved += used->awaited ? self->program->tiles[used->tiles[0]].parts : 0;
    for (uint32_t i = 0; i < used->count; i++) {
        tile_state *state = &self->tiles[used->tiles[i]];
        state->next_use = next_uses->tiles[i];
        if (graph_destroys(self->program, task, used->tiles[i]))
            state->dirty = false;
    }
}

double model_tiles_moved(const graph *program)
{
    model self = {.program = program,
                  .tiles = allocate_or_exit(program->tile_count, sizeof *self.tiles)};
    graph_task *next_uses = find_next_uses(&self);
    for (uint32_t task = 0; task < program->task_count; task++)
        run_task(&self, task, &next_uses[task]);
    while (self.resident_count > 0)
        evict_farthest(&self);
    free(next_uses);
    free(self.tiles);
    return (double)self.parts_moved / TILE_PARTS;
}
