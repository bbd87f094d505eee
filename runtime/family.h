/* A parent, its tilings and their tiles. The scheduler sees unrelated data. Which of them hold the
 * value is known as tasks are submitted, so the shipments between them are posted then.
 *
 *                 read                     write
 *   TILE_STALE  ------->  TILE_SHARED  -------------------->  TILE_OWNED
 *        ^                     |       <--------------------      |
 *        |                     |       read of another member     |
 *        +---------------------+----------------------------------+  write of another member
 *
 * Tilings meet through the parent, or else by bequest (bequest.h). All but the geometry is guarded
 * by the submission lock. */
#ifndef BERTH_RUNTIME_FAMILY_H
#define BERTH_RUNTIME_FAMILY_H

#include "runtime/upkeep.h"

#include <berth/tiling.h>

enum tile_state {
    TILE_STALE,
    TILE_SHARED,  /* it has a copy of the value */
    TILE_OWNED,   /* it has the value, and the parent has not */
    TILE_REMNANT, /* the same, but only where no owned tile overlaps it */
    TILE_STATES
};

struct tile {
    berth_tiling *tiling;
    berth_data *data;
    enum tile_state state;
    bool lent;               /* it is owned, but tiles of other tilings may have copies */
    uint64_t bytes_left;     /* of a remnant, that have not been superseded */
    berth_task *return_trip; /* set aside unless it is stale, so that retiring it cannot fail */
};

struct berth_tiling {
    berth_context *context;
    struct family *family;
    struct link link;
    unsigned rank;
    uint64_t count;
    uint64_t along[BERTH_MAX_RANK];
    uint64_t *edges[BERTH_MAX_RANK]; /* where each tile begins along an axis, and the last ends */
    uint64_t in_state[TILE_STATES];
    bool has_undefined; /* some stale tile may not be `defined` */
    struct tile tiles[];
};

struct family {
    berth_context *context;
    berth_data *parent;
    struct list tilings;
    bool parent_busy; /* it has had uses that a tile's writer would not yet follow */

    /* What the task being checked names. */
    const void *level; /* a tiling, or the parent */
    bool several_levels, written;
};

static inline struct family *family_of(const berth_data *data)
{
    return data->is_tile ? data->tile->tiling->family : data->family;
}

#define EACH_TILING(item, family) LIST_EACH(item, &(family)->tilings, berth_tiling, link)

static inline bool family_is_wrapped(const struct family *family)
{
    return family->parent->home.address;
}

static inline bool tile_is_current(const struct tile *tile)
{
    return tile->state == TILE_SHARED || tile->state == TILE_OWNED;
}

/* Than the parent. */
static inline bool tile_is_newer(const struct tile *tile)
{
    return tile->state == TILE_OWNED || tile->state == TILE_REMNANT;
}

/* The tiles of a tiling that overlap a box of the parent, in the order of their numbers. */
struct tile_walk {
    berth_tiling *tiling;
    struct span range[BERTH_MAX_RANK];
    uint64_t position[BERTH_MAX_RANK];
};

struct tile *tile_walk_first(struct tile_walk *walk, berth_tiling *tiling, const struct span *box);
struct tile *tile_walk_next(struct tile_walk *walk);

#define EACH_TILE_IN(item, walk, tiling, box)                          \
    for (struct tile *item = tile_walk_first(walk, tiling, box); item; \
         (item) = tile_walk_next(walk))

/* Where it lies in the parent. Returns `box`. */
struct span *tile_box(const struct tile *tile, struct span *box);

/* These do for a member what their namesakes in runtime/upkeep.h say. */
berth_status family_check_task(const berth_task *task);
berth_status family_prepare(berth_data *data, const struct intent *intent);
void family_before_write(berth_data *data, const struct span *box);

/* Speeds up a recall that somebody will wait for. Unlike that, it may allocate. */
void family_send_ahead(const struct family *family);

/* Makes every tile stale. Unless `keep_value`, the parent gets only their failures. */
void family_recall(berth_tiling *tiling, bool keep_value);

/* The same for all tilings of a parent that is to be released. */
void family_recall_all(struct family *family, bool keep_value);

/* berth_tiling_destroy, but it wakes nobody. */
void tiling_release(berth_tiling *tiling);

/* Destroys the tilings once they are recalled. The parent may be gone. Null is ignored. */
void family_destroy(struct family *family);

/* Frees those that the context's destruction has ended. */
void tilings_free_all(berth_context *context);

#endif
