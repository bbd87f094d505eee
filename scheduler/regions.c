#include "scheduler/regions.h"

#include "scheduler/frame.h"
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

/* Frees a region that has been unlinked, but keeps the uses of its replicas. */
static void absorb(struct scheduler *scheduler, berth_data *data, struct region *heir,
                   struct region *region)
{
    for (struct replica *replica = region->replicas, *next; replica; replica = next) {
        next = replica->next;
        struct replica *kept = region_replica(heir, replica->memory);
        if (kept) {
            kept->written = stamp_join(kept->written, replica->written);
            for (int i = 0; i < 2; i++)
                kept->read[i] = stamp_join(kept->read[i], replica->read[i]);
            free_replica(scheduler, data, replica);
        } else {
            push_replica(heir, replica);
        }
    }
    failure_drop(region->spoiled);
    pool_give(&scheduler->boxes, region->box);
    pool_give(&scheduler->regions, region);
}

void regions_merge(struct scheduler *scheduler, berth_data *data)
{
    struct region *first = &data->first_region;
    if (!first->box)
        return;
    for (struct region *region = first->next, *next; region; region = next) {
        next = region->next;
        absorb(scheduler, data, first, region);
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

static bool hold_alike(const struct region *a, const struct region *b)
{
    return a->spoiled == b->spoiled && is_valid_wherever(a, b) && is_valid_wherever(b, a);
}

void regions_rejoin(struct scheduler *scheduler, berth_data *data)
{
    const struct region *first = &data->first_region;
    for (const struct region *region = first->next; region; region = region->next)
        if (!stamp_equal(region->doubt, first->doubt) || !hold_alike(region, first))
            return;
    regions_merge(scheduler, data);
}

/* Whether the two boxes make one, with `upper` beginning where `lower` ends. */
static bool lies_just_below(const berth_data *data, const struct span *lower,
                            const struct span *upper)
{
    unsigned seams = 0;
    for (unsigned axis = 0; axis < data->rank; axis++) {
        if (lower[axis].end == upper[axis].begin)
            seams++;
        else if (lower[axis].begin != upper[axis].begin || lower[axis].end != upper[axis].end)
            return false;
    }
    return seams == 1;
}

static struct region *find_match_below(const struct scheduler *scheduler, berth_data *data,
                                       const struct region *upper)
{
    EACH_REGION_IN(lower, data, NULL)
        if (lies_just_below(data, lower->box, upper->box) && hold_alike(lower, upper) &&
            stamp_settled(scheduler, stamp_join(lower->doubt, upper->doubt)))
            return lower;
    return NULL;
}

/* Returns the one that is left. */
static struct region *join(struct scheduler *scheduler, berth_data *data, struct region *lower,
                           struct region *upper)
{
    struct region *heir = upper == &data->first_region ? upper : lower;
    struct region *gone = heir == upper ? lower : upper;
    for (unsigned axis = 0; axis < data->rank; axis++)
        heir->box[axis] = (struct span){lower->box[axis].begin, upper->box[axis].end};
    heir->doubt = stamp_make(0, 0, max_u64(region_version(lower), region_version(upper)));
    struct region *before = &data->first_region;
    while (before->next != gone)
        before = before->next;
    before->next = gone->next;
    absorb(scheduler, data, heir, gone);
    return heir;
}

void regions_join_downwards(struct scheduler *scheduler, berth_data *data, const struct span *box)
{
    if (!data->first_region.next)
        return;
    EACH_REGION_IN(region, data, box)
        for (struct region *lower; (lower = find_match_below(scheduler, data, region));)
            region = join(scheduler, data, lower, region);
    if (!data->first_region.next)
        regions_merge(scheduler, data);
}

struct stamp regions_last_writes(berth_data *data, memory_id only)
{
    struct stamp writes = {0};
    EACH_REGION_IN(region, data, NULL)
        for (const struct replica *replica = region->replicas; replica; replica = replica->next)
            if (only == NO_MEMORY ? replica->valid : replica->memory == only)
                writes = stamp_join(writes, replica->written);
    return writes;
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

struct stamp region_drop_replica(struct scheduler *scheduler, berth_data *data,
                                 struct region *region, memory_id memory)
{
    struct replica **place = &region->replicas;
    while (*place && (*place)->memory != memory)
        place = &(*place)->next;
    struct replica *replica = *place;
    if (!replica)
        return (struct stamp){0};
    /* Unlike a join, this does not stretch a task that is over to the tick of a later copy. */
    struct stamp uses = stamp_join(replica->written, replica->read[0]);
    if (replica->read[1].devices)
        stamp_extend(scheduler, &uses, replica->read[1]);
    *place = replica->next;
    free_replica(scheduler, data, replica);
    return uses;
}

struct stamp regions_drop_replicas(struct scheduler *scheduler, berth_data *data, memory_id memory)
{
    struct stamp uses = {0};
    if (data->frame)
        uses = frame_drop_replicas(scheduler, data, memory);
    EACH_REGION_IN(region, data, NULL)
        uses = stamp_join(uses, region_drop_replica(scheduler, data, region, memory));
    return uses;
}
