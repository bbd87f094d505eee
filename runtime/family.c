#include "runtime/family.h"

#include "runtime/bequest.h"
#include "runtime/trips.h"

static bool is_all_stale(const berth_tiling *tiling)
{
    return tiling->in_state[TILE_STALE] == tiling->count;
}

static bool overwrites(const struct intent *intent, const struct tile *tile)
{
    struct span box[BERTH_MAX_RANK];
    return intent->mode == BERTH_WRITE &&
           box_covers(tile->tiling->family->parent, intent->box, tile_box(tile, box));
}

/* Gives the parent what the intent needs of one tiling. */
static berth_status collect(berth_tiling *tiling, const struct intent *intent)
{
    struct tile_walk walk;
    bool writes = intent->mode & BERTH_WRITE;
    if (writes ? is_all_stale(tiling) : !tiling->in_state[TILE_OWNED])
        return BERTH_OK;
    EACH_TILE_IN(tile, &walk, tiling, intent->box) {
        if (writes && tile_is_current(tile) && !overwrites(intent, tile)) {
            tile_send_ahead(tile, intent->memory);
            tile_retire(tile, CARGO_VALUE, intent->memory);
        } else if (!writes && tile->state == TILE_OWNED) {
            TRY(tile_gather(tile, intent->memory));
        }
    }
    return BERTH_OK;
}

static berth_status collect_all(struct family *family, const berth_tiling *except,
                                const struct intent *intent)
{
    EACH_TILING(tiling, family)
        if (tiling != except)
            TRY(collect(tiling, intent));
    return BERTH_OK;
}

/* The parent must have the remnants before it gets anything newer. */
static void flush_remnants(struct family *family, enum cargo cargo)
{
    EACH_TILING(tiling, family)
        for (struct tile *tile = tiling->tiles; tiling->in_state[TILE_REMNANT]; tile++)
            if (tile->state == TILE_REMNANT)
                tile_retire(tile, cargo, MEMORY_OF_TASK);
}

static bool needs_value(const struct tile *tile, const struct intent *intent)
{
    return tile->state == TILE_STALE && (intent->mode != BERTH_WRITE || intent->box);
}

/* `others` is what the intent means for the other tilings. */
static berth_status prepare_through_parent(struct tile *tile, const struct intent *intent,
                                           const struct intent *others)
{
    struct family *family = tile->tiling->family;
    flush_remnants(family, CARGO_VALUE);
    TRY(collect_all(family, tile->tiling, others));
    bool claims_home = (intent->mode & BERTH_WRITE) && family_is_wrapped(family);
    if (claims_home)
        TRY(parent_await_readers(family));
    if (needs_value(tile, intent))
        return tile_scatter(tile, CARGO_VALUE, intent->memory);
    /* Even a value that is to be overwritten must be home first, or it could go there later. */
    enum cargo cargo = tile->state == TILE_STALE ? CARGO_VALUE : CARGO_NONE;
    return claims_home ? tile_scatter(tile, cargo, tile->data->home_memory) : BERTH_OK;
}

static berth_status prepare_tile(struct tile *tile, const struct intent *intent)
{
    struct family *family = tile->tiling->family;
    bool writes = intent->mode & BERTH_WRITE;
    if (tile->state == TILE_REMNANT)
        flush_remnants(family, CARGO_VALUE);
    if (tile->state != TILE_STALE && !writes)
        return BERTH_OK;
    TRY(tile_reserve_return(tile));
    upkeep_conclude(family->parent);

    struct span box[BERTH_MAX_RANK];
    struct intent others = {writes ? BERTH_UPDATE : BERTH_READ, tile_box(tile, box), MEMORY_OF_TASK,
                            NULL};
    if (tile->state != TILE_OWNED) {
        struct bequest bequest = {tile, box, needs_value(tile, intent), writes, NULL, 0};
        if (!bequest_find(&bequest))
            return prepare_through_parent(tile, intent, &others);
        TRY(bequest_accept(&bequest, intent->memory));
    }
    tile->lent = false;
    return writes ? collect_all(family, tile->tiling, &others) : BERTH_OK;
}

/* As far as it is known yet; MEMORY_OF_TASK leaves it open. */
static memory_id memory_wanted(const berth_data *data, const struct intent *intent)
{
    const struct scheduler *scheduler = &data->context->scheduler;
    memory_id memory = intent->memory;
    if (memory_base(memory) == MEMORY_ANYWHERE) {
        /* A neighbour may well belong on another device than the tile that it surrounds. */
        bool is_margin = access_task(intent->access)->job.type != JOB_COPY;
        bool on_host = is_margin && access_task(intent->access)->device == ON_HOST;
        memory = on_host ? MEMORY_OF_HOST : MEMORY_OF_TASK;
    }
    if (memory == MEMORY_OF_TASK && intent->access && access_needs_instance(intent->access) &&
        is_one_bit(scheduler->devices))
        return device_memory((int)lowest_bit(scheduler->devices));
    return memory;
}

berth_status family_prepare(berth_data *data, const struct intent *intent)
{
    if (data->is_tile && data->tile->state == TILE_OWNED && !data->tile->lent)
        return BERTH_OK;
    struct intent resolved = *intent;
    resolved.memory = memory_wanted(data, intent);
    if (data->is_tile) {
        /* A wait on a tile is a use like any other. */
        if (resolved.memory == NO_MEMORY)
            resolved.memory = MEMORY_OF_TASK;
        return prepare_tile(data->tile, &resolved);
    }
    data->family->parent_busy = true;
    if (intent->mode != BERTH_WRITE || intent->box)
        flush_remnants(data->family, CARGO_VALUE);
    return collect_all(data->family, NULL, &resolved);
}

/* Has a read of the stale tiles in a box be accepted, or refused at once, as the parent's would. */
static void pass_on_defined(berth_tiling *tiling, const struct span *box)
{
    struct tile_walk walk;
    bool defined = tiling->family->parent->defined;
    if (defined && !tiling->has_undefined)
        return;
    EACH_TILE_IN(tile, &walk, tiling, box)
        tile->data->defined = defined;
    if (!box)
        tiling->has_undefined = !defined;
}

static void note_tile_written(struct tile *tile)
{
    berth_tiling *own = tile->tiling;
    struct family *family = own->family;
    struct span box[BERTH_MAX_RANK];
    own->has_undefined |= !tile->data->defined;
    if (tile->state == TILE_OWNED)
        return;
    tile_set_state(tile, TILE_OWNED);
    family->parent->defined = true;
    tile_box(tile, box);
    EACH_TILING(tiling, family)
        if (tiling != own) {
            pass_on_defined(tiling, box);
            bequest_supersede(tiling, box);
        }
    if (own->in_state[TILE_OWNED] == own->count && !family_is_wrapped(family))
        parent_vacate(family);
}

void family_before_write(berth_data *data, const struct span *box)
{
    if (data->is_tile) {
        note_tile_written(data->tile);
        return;
    }
    EACH_TILING(tiling, data->family) {
        struct tile_walk walk;
        if (!is_all_stale(tiling))
            EACH_TILE_IN(tile, &walk, tiling, box)
                if (tile->state != TILE_STALE)
                    tile_retire(tile, CARGO_NONE, NO_MEMORY);
        pass_on_defined(tiling, box);
    }
}

void family_send_ahead(const struct family *family)
{
    struct tile_walk walk;
    EACH_TILING(tiling, family)
        EACH_TILE_IN(tile, &walk, tiling, NULL)
            tile_send_ahead(tile, NO_MEMORY);
}

void family_recall(berth_tiling *tiling, bool keep_value)
{
    enum cargo cargo = keep_value ? CARGO_VALUE : CARGO_OUTCOME;
    flush_remnants(tiling->family, cargo);
    for (struct tile *tile = tiling->tiles; tile < tiling->tiles + tiling->count; tile++)
        if (tile->state != TILE_STALE)
            tile_retire(tile, cargo, MEMORY_OF_TASK);
}

void family_recall_all(struct family *family, bool keep_value)
{
    EACH_TILING(tiling, family)
        family_recall(tiling, keep_value || family->parent->writes_back);
}

#define EACH_MEMBER_ACCESS(item, task) \
    EACH_ACCESS(item, task)            \
        if ((item)->data->upkeep & UPKEEP_TILES)

berth_status family_check_task(const berth_task *task)
{
    EACH_MEMBER_ACCESS(access, task) {
        struct family *family = family_of(access->data);
        family->level = NULL;
        family->several_levels = family->written = false;
    }
    EACH_MEMBER_ACCESS(access, task) {
        const berth_data *data = access->data;
        struct family *family = family_of(data);
        const void *level = data->is_tile ? (const void *)data->tile->tiling : data;
        family->several_levels |= family->level && family->level != level;
        family->level = level;
        family->written |= access_writes(access);
        if (family->several_levels && family->written)
            return FAIL(BERTH_ERROR_INVALID,
                        "it writes a part of datum \"%s\", so it may name only that datum, or only "
                        "tiles of one of its tilings",
                        datum_name(family->parent));
    }
    return BERTH_OK;
}
