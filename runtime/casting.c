#include "runtime/casting.h"

#include "places/composite/partition.h"
#include "runtime/reach.h"
#include "support/heap.h"

#include <stdlib.h>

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
    return BERTH_OK;
}

/* The partition of the data that have none of their own. It is interned, so that it lasts. */
static berth_status find_common_partition(struct casting *casting, const berth_partition *given,
                                          const berth_partition **common)
{
    const struct composite *holder = NULL;
    casting->first_composite = casting->count;
    for (uint32_t index = casting->count; index--;)
        if (casting->sharings[index].composite && !casting->sharings[index].dep.data->token) {
            casting->first_composite = index;
            holder = casting->sharings[index].composite;
        }
    if (given) {
        TRY(partition_check(given, BERTH_MAX_RANK));
        TRY(partition_check_grid(given, &casting->grid->shape));
        TRY(composite_intern(casting->grid, given, &holder));
    }
    *common = holder ? &holder->partition : NULL;
    return BERTH_OK;
}

static void divide(struct sharing *sharing, const berth_partition *common)
{
    const berth_data *data = sharing->dep.data;
    if (sharing->composite)
        sharing->partition = &sharing->composite->partition;
    else if (partition_suits(common, data->rank))
        sharing->partition = common;
    sharing->confined = sharing->dep.reach && data->rank && data->bytes && !data->has_length &&
                        partition_gives_boxes(sharing->partition);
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
    sharing->joint = written && !apart && dep->mode != BERTH_REDUCE && casting->grid->count > 1;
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

static berth_status blame(const struct casting *casting, uint32_t index, berth_status status)
{
    return status == BERTH_OK ? status
                              : draft_refuse_dep(index, casting->sharings[index].dep.data, status);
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
        struct sharing *sharing = &casting->sharings[index];
        *sharing = (struct sharing){.dep = *draft_dep(draft, index, &spare)};
        TRY(blame(casting, index, read_sharing(draft->context, sharing)));
    }
    const berth_partition *common = NULL;
    TRY(find_common_partition(casting, draft->desc->partition, &common));
    for (uint32_t index = 0; index < casting->count; index++) {
        divide(&casting->sharings[index], common);
        TRY(blame(casting, index, find_joint(casting, &casting->sharings[index])));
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
    partition_share(sharing->partition, shape.rank, shape.extent, &casting->grid->shape, member,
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
