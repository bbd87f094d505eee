/* A datum's regions and their replicas. Regions are cut as boxes call for it, and become one again
 * when the whole datum is written. */
#ifndef BERTH_SCHEDULER_REGIONS_H
#define BERTH_SCHEDULER_REGIONS_H

#include "scheduler/datum.h"

struct scheduler;

#define EACH_REGION_IN(item, data, within)                                         \
    for (struct region *item = &(data)->first_region; item; (item) = (item)->next) \
        if (boxes_overlap(data, (item)->box, within))

static inline struct replica *region_replica(const struct region *region, memory_id memory)
{
    struct replica *replica = region->replicas;
    while (replica && replica->memory != memory)
        replica = replica->next;
    return replica;
}

static inline bool region_has_value(const struct region *region)
{
    const struct replica *replica = region->replicas;
    while (replica && !replica->valid)
        replica = replica->next;
    return replica != NULL;
}

static inline bool region_is_valid_in(const struct region *region, memory_id memory)
{
    const struct replica *replica = region_replica(region, memory);
    return replica && replica->valid;
}

/* Everything that has used the replica since, and including, its last write. */
static inline struct stamp replica_uses(const struct replica *replica)
{
    return stamp_join(replica->written, stamp_join(replica->read[0], replica->read[1]));
}

/* Finds the region's replica in an instance, or adds one that is not valid. */
berth_status region_ensure_replica(struct scheduler *scheduler, struct region *region,
                                   const struct instance *instance, struct replica **replica);

/* Cuts regions until each lies wholly inside the box or outside it. */
berth_status regions_carve(struct scheduler *scheduler, berth_data *data, const struct span *box);

/* Makes one region of all, keeping their replicas' uses. The caller then says what it holds. */
void regions_merge(struct scheduler *scheduler, berth_data *data);

/* Merges the regions if nothing tells them apart. No writer of the datum may be under way. */
void regions_rejoin(struct scheduler *scheduler, berth_data *data);

/* Joins the regions in a box with those below them that nothing tells apart. So filling a datum box
 * by box, in order, keeps its regions few. Nothing else may be using the datum. */
void regions_join_downwards(struct scheduler *scheduler, berth_data *data, const struct span *box);

/* Of the replicas in one memory, or with NO_MEMORY of all that are valid. */
struct stamp regions_last_writes(berth_data *data, memory_id only);

/* Leaves the region with no value, spoiled by `cause` unless that is null. */
void region_clear(struct region *region, struct failure *cause, uint64_t version);

/* These remove the replicas in a memory, and return their uses. */
struct stamp region_drop_replica(struct scheduler *scheduler, berth_data *data,
                                 struct region *region, memory_id memory);
struct stamp regions_drop_replicas(struct scheduler *scheduler, berth_data *data, memory_id memory);

#endif
