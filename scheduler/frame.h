/* The room around a tile for its halo. Berth's own instances of such a tile are pitched:
 *
 *   +--------+----------+--------+    A margin is a copy of a box of a neighbouring tile, made when
 *   | margin |  margin  | margin |    a task needs it and kept until that box is written. It is no
 *   +--------+----------+--------+    part of the tile's value, so it is never rescued or sent
 * home. | margin |   tile   | margin |
 *   +--------+----------+--------+    At home the neighbours themselves lie around the tile. */
#ifndef BERTH_SCHEDULER_FRAME_H
#define BERTH_SCHEDULER_FRAME_H

#include "scheduler/task.h"

struct scheduler;

struct margin {
    berth_data *neighbour;
    struct span box[BERTH_MAX_RANK]; /* in the neighbour */
    uint64_t offset;                 /* of its copy in an instance, in bytes */
    /* Guarded by the scheduler's lock. It has a replica in each of the tile's instances that has
     * held the margin, and the version of the neighbour's box that the valid ones hold. */
    struct region copies;
};

/* The access with which a task reads one margin, for the dependency with that index. */
static inline struct access margin_access(struct margin *margin, uint32_t dep, uint32_t index)
{
    return (struct access){.data = margin->neighbour,
                           .box = margin->box,
                           .memory = MEMORY_ANYWHERE | dep << ANNEX_SHIFT,
                           .index = index & (MOST_DEPS - 1),
                           .mode = BERTH_READ};
}

/* The rest is for such an access. First, the access to the tile that it surrounds. */
static inline const struct access *margin_tile_access(const struct access *access)
{
    return &access_task(access)->accesses[memory_annex(access->memory)];
}

static inline bool margin_is_at_home(const struct access *access)
{
    return margin_tile_access(access)->memory == access->data->home_memory;
}

/* Makes the margin current, away from home. `relay` is as for coherence_fetch. */
berth_status margin_fetch(struct scheduler *scheduler, const struct access *access,
                          berth_data **relay);

/* What the task reads in place of one of the neighbour's regions. */
struct replica *margin_replica(const struct access *access, const struct region *region);

struct footprint margin_footprint(const struct access *access);

/* Removes the replicas of all margins of a tile in a memory, and returns their uses. */
struct stamp frame_drop_replicas(struct scheduler *scheduler, berth_data *tile, memory_id memory);

static inline struct margin *frame_margins(const struct frame *frame)
{
    return (struct margin *)(frame + 1);
}

#endif
