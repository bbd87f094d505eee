#include "places/sim/extents.h"

#include "places/sim/call.h"
#include "places/sim/sim.h"

struct hole {
    uint64_t offset, bytes;
    struct link *before; /* the block that it follows, if any */
};

static bool needs_extent(const struct sim *sim, const struct block *block)
{
    return (block->kind == BLOCK_DEVICE || block->kind == BLOCK_POOL) &&
           sim->devices[block->device->ordinal].fragments;
}

/* The first that is large enough, or else the last. */
static struct hole find_hole(const struct sim *sim, const struct block *plan)
{
    int ordinal = plan->device->ordinal;
    struct hole hole = {0};
    LIST_EACH(each, &sim->devices[ordinal].extents, struct block, extent) {
        hole.bytes = each->offset - hole.offset;
        if (hole.bytes >= plan->bytes)
            return hole;
        hole = (struct hole){.offset = each->offset + each->bytes, .before = &each->extent};
    }
    hole.bytes = sim_model_capacity(&sim->model, ordinal) - hole.offset;
    return hole;
}

bool sim_has_hole_for(const struct sim *sim, const struct block *plan)
{
    return !needs_extent(sim, plan) || find_hole(sim, plan).bytes >= plan->bytes;
}

static void insert_after(struct list *list, struct link *before, struct link *link)
{
    struct link **slot = before ? &before->next : &list->first;
    *link = (struct link){.previous = before, .next = *slot};
    *(link->next ? &link->next->previous : &list->last) = link;
    *slot = link;
}

void sim_extent_take(struct sim *sim, struct block *block)
{
    if (!needs_extent(sim, block))
        return;
    struct hole hole = find_hole(sim, block);
    block->offset = hole.offset;
    insert_after(&sim->devices[block->device->ordinal].extents, hole.before, &block->extent);
}

void sim_extent_give(struct sim *sim, struct block *block)
{
    struct list *extents = &sim->devices[block->device->ordinal].extents;
    if (list_holds(extents, &block->extent))
        list_remove(extents, &block->extent);
}

void sim_fragment_device(struct driver *driver, int device)
{
    LOCK(driver);
    if (sim->devices[device].fragments)
        return;
    sim->devices[device].fragments = true;
    struct interval rest = {.end = UINTPTR_MAX};
    for (struct block *block; (block = sim_block_within(sim, &rest)); rest.begin = block->range.end)
        if (block->device->ordinal == device && !block->freed && sim_has_hole_for(sim, block))
            sim_extent_take(sim, block);
}
