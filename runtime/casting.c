#include "runtime/casting.h"

#include "places/composite/partition.h"
#include "runtime/reach.h"
#include "support/heap.h"

#include <stdlib.h>

static const berth_partition *partition_of(const struct sharing *sharing)
{
    return sharing->composite ? &sharing->composite->partition : NULL;
}

static berth_status read_sharing(const berth_context *context, struct sharing *sharing)
{
    const berth_dep *dep = &sharing->dep;
    if (dep->data->context != context)
        return FAIL(BERTH_ERROR_INVALID, "it belongs to another context");
    if (dep->reach)
        TRY(reach_check(dep));
    if (dep->place.kind == BERTH_PLACE_COMPOSITE) {
        /* This may call the caller's partition, so it is done before any lock is taken. */
        memory_id memory;
        TRY(place_resolve(dep->data, dep->place, ON_ANY_DEVICE, &memory));
        sharing->composite = dep->place.detail;
    }
    sharing->confined = dep->reach && dep->data->rank && dep->data->bytes &&
                        !dep->data->has_length && partition_gives_boxes(partition_of(sharing));
    return BERTH_OK;
}

/* Members are independent on a datum that none writes, or that each has a box of to itself. */
static berth_status find_joint(struct casting *casting, struct sharing *sharing)
{
    const berth_dep *dep = &sharing->dep;
    uint32_t alike = 0;
    bool written = false;
    for (uint32_t index = casting->count; index--;)
        if (casting->sharings[index].dep.data == dep->data) {
            written |= casting->sharings[index].dep.mode != BERTH_READ;
            sharing->first_alike = index;
            alike++;
        }
    bool apart = alike == 1 && sharing->confined &&
                 (dep->mode == BERTH_WRITE || !reach_has_halo(dep->reach));
    sharing->joint = written && !apart && casting->grid->count > 1;
    sharing->confined &= !sharing->joint;
    casting->has_joint |= sharing->joint;
    if (sharing->joint && dep->data->has_length)
        return FAIL(BERTH_ERROR_INVALID, "it has a length, so a grid cannot write it");
    return BERTH_OK;
}

static berth_status make_room(struct casting *casting, const struct draft *draft)
{
    size_t most = 0;
    for (size_t index = 0; index < casting->count; index++) {
        berth_dep spare;
        const berth_dep *dep = NULL;
        TRY(draft_checked_dep(draft, index, &spare, &dep));
        most += dep->reach ? reach_most_boxes(dep->reach) : 1;
    }
    casting->sharings = casting->few_sharings;
    casting->deps = casting->few_deps;
    casting->boxes = casting->few_boxes;
    if (most <= FEW_DEPS)
        return BERTH_OK;
    casting->spilled =
        heap_allocate(most * (sizeof(struct sharing) + sizeof(berth_dep) + sizeof(berth_box)));
    if (!casting->spilled)
        return NO_HEAP("its dependencies");
    casting->sharings = casting->spilled;
    casting->deps = (berth_dep *)(casting->sharings + most);
    casting->boxes = (berth_box *)(casting->deps + most);
    return BERTH_OK;
}

berth_status casting_open(struct casting *casting, const struct draft *draft)
{
    casting->grid = draft->grid;
    casting->count = (uint32_t)draft->desc->dep_count;
    casting->has_joint = false;
    casting->spilled = NULL;
    TRY(make_room(casting, draft));
    for (uint32_t index = 0; index < casting->count; index++) {
        berth_dep spare;
        casting->sharings[index] = (struct sharing){.dep = *draft_dep(draft, index, &spare)};
    }
    for (uint32_t index = 0; index < casting->count; index++) {
        struct sharing *sharing = &casting->sharings[index];
        berth_status status = read_sharing(draft->context, sharing);
        if (status == BERTH_OK)
            status = find_joint(casting, sharing);
        if (status != BERTH_OK)
            return draft_refuse_dep(index, sharing->dep.data, status);
    }
    return BERTH_OK;
}

void casting_close(struct casting *casting)
{
    free(casting->spilled);
}

static void confine(struct casting *casting, uint32_t index, uint32_t member)
{
    static const berth_reach no_halo = {0};
    const struct sharing *sharing = &casting->sharings[index];
    berth_shape shape = datum_shape(sharing->dep.data);
    berth_share share;
    partition_share(partition_of(sharing), shape.rank, shape.extent, &casting->grid->shape, member,
                    &share);
    berth_box boxes[1 << BERTH_GRID_AXES];
    size_t count =
        reach_boxes(sharing->dep.data, &share,
                    sharing->dep.mode == BERTH_READ ? sharing->dep.reach : &no_halo, boxes);
    for (size_t nth = 0; nth < count; nth++) {
        size_t slot = nth ? casting->dep_count++ : index;
        casting->boxes[slot] = boxes[nth];
        casting->deps[slot] = casting->deps[index];
        casting->deps[slot].box = &casting->boxes[slot];
    }
}

void casting_cast(struct casting *casting, uint32_t member)
{
    bool on_host = casting->grid->seats[member].device == ON_HOST;
    casting->dep_count = casting->count;
    for (uint32_t index = 0; index < casting->count; index++) {
        const struct sharing *sharing = &casting->sharings[index];
        casting->deps[index] = sharing->dep;
        casting->deps[index].reach = NULL;
        /* A CPU cannot address a device's blocks, and some of its share may lie in one. */
        if (on_host && sharing->composite && sharing->composite->grid->devices && !sharing->joint)
            casting->deps[index].place = berth_place_affine();
        if (sharing->confined)
            confine(casting, index, member);
    }
}
