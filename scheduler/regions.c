#include "scheduler/regions.h"

#include "scheduler/scheduler.h"
#include "support/heap.h"

static void free_replica(struct scheduler *scheduler, berth_data *data, struct replica *replica)
{
    if (replica != &data->home_replica)
        pool_give(&scheduler->replicas, replica);
}

static struct replica *push_replica(struct region *region, struct replica *replica)
{
    replica->next = region->replicas;
    region->replicas = replica;
    return replica;
}

berth_status region_ensure_replica(struct scheduler *scheduler, struct region *region,
                                   const struct instance *instance, struct replica **replica)
{
    *replica = region_replica(region, instance->memory);
    if (*replica)
        return BERTH_OK;
    struct replica *made = pool_take(&scheduler->replicas);
    if (!made)
        return NO_HEAP("tracking a datum");
    made->memory = instance->memory;
    made->written = instance->inherited;
    *replica = push_replica(region, made);
    return BERTH_OK;
}

static struct span *copy_box(struct scheduler *scheduler, const berth_data *data,
                             const struct span *box)
{
    struct span *copy = pool_take_reserved(&scheduler->boxes);
    for (unsigned axis = 0; axis < data->rank; axis++)
        copy[axis] = box_span(data, box, axis);
    return copy;
}

/* Cuts the region in two at a coordinate, if that is inside it. The upper part comes next. */
static berth_status cut(struct scheduler *scheduler, berth_data *data, struct region *region,
                        unsigned axis, uint64_t coordinate)
{
    struct span span = box_span(data, region->box, axis);
    if (coordinate <= span.begin || coordinate >= span.end)
        return BERTH_OK;
    size_t replicas = 0;
    for (const struct replica *replica = region->replicas; replica; replica = replica->next)
        replicas++;
    if (!pool_reserve(&scheduler->regions, 1) || !pool_reserve(&scheduler->boxes, 2) ||
        !pool_reserve(&scheduler->replicas, replicas))
        return NO_HEAP("tracking a datum");

    struct region *upper = pool_take_reserved(&scheduler->regions);
    *upper = *region;
    upper->box = copy_box(scheduler, data, region->box);
    upper->replicas = NULL;
    failure_share(upper->spoiled);
    for (const struct replica *replica = region->replicas; replica; replica = replica->next)
        push_replica(upper,
                     memcpy(pool_take_reserved(&scheduler->replicas), replica, sizeof *replica));

    if (!region->box)
        region->box = copy_box(scheduler, data, NULL);
    region->box[axis].end = upper->box[axis].begin = coordinate;
    region->next = upper;
    return BERTH_OK;
}

berth_status regions_carve(struct scheduler *scheduler, berth_data *data, const struct span *box)
{
    if (!box)
        return BERTH_OK;
    /* The slowest axis first, which leaves the most contiguous pieces. */
    for (struct region *region = &data->first_region; region; region = region->next)
        for (unsigned axis = data->rank; axis-- && boxes_overlap(data, region->box, box);) {
            TRY(cut(scheduler, data, region, axis, box[axis].end));
            TRY(cut(scheduler, data, region, axis, box[axis].begin));
        }
    return BERTH_OK;
}

static void absorb_replicas(struct scheduler *scheduler, berth_data *data, struct region *region)
{
    for (struct replica *replica = region->replicas, *next; replica; replica = next) {
        next = replica->next;
        struct replica *kept = region_replica(&data->first_region, replica->memory);
        if (kept) {
            kept->written = stamp_join(kept->written, replica->written);
            for (int i = 0; i < 2; i++)
                kept->read[i] = stamp_join(kept->read[i], replica->read[i]);
            free_replica(scheduler, data, replica);
        } else {
            push_replica(&data->first_region, replica);
        }
    }
}

void regions_merge(struct scheduler *scheduler, berth_data *data)
{
    struct region *first = &data->first_region;
    if (!first->next)
        return;
    for (struct region *region = first->next, *next; region; region = next) {
        next = region->next;
        absorb_replicas(scheduler, data, region);
        failure_drop(region->spoiled);
        pool_give(&scheduler->boxes, region->box);
        pool_give(&scheduler->regions, region);
    }
    pool_give(&scheduler->boxes, first->box);
    first->box = NULL;
    first->next = NULL;
}

static bool is_valid_wherever(const struct region *region, const struct region *other)
{
    for (const struct replica *replica = other->replicas; replica; replica = replica->next)
        if (replica->valid && !region_is_valid_in(region, replica->memory))
            return false;
    return true;
}

void regions_rejoin(struct scheduler *scheduler, berth_data *data)
{
    const struct region *first = &data->first_region;
    for (const struct region *region = first->next; region; region = region->next)
        if (region->spoiled != first->spoiled || !stamp_equal(region->doubt, first->doubt) ||
            !is_valid_wherever(region, first) || !is_valid_wherever(first, region))
            return;
    regions_merge(scheduler, data);
}

void region_clear(struct region *region, struct failure *cause, uint64_t version)
{
    if (cause != region->spoiled) {
        failure_drop(region->spoiled);
        region->spoiled = failure_share(cause);
    }
    region->doubt = stamp_make(0, 0, version);
    for (struct replica *replica = region->replicas; replica; replica = replica->next)
        replica->valid = false;
}

struct stamp regions_drop_replicas(struct scheduler *scheduler, berth_data *data, memory_id memory)
{
    struct stamp uses = {0};
    for (struct region *region = &data->first_region; region; region = region->next) {
        struct replica **place = &region->replicas;
        while (*place && (*place)->memory != memory)
            place = &(*place)->next;
        struct replica *replica = *place;
        if (!replica)
            continue;
        uses = stamp_join(uses, replica_uses(replica));
        *place = replica->next;
        free_replica(scheduler, data, replica);
    }
    return uses;
}
