#include "runtime/family.h"

#include "runtime/data.h"
#include "runtime/shipping.h"
#include "scheduler/frame.h"
#include "support/heap.h"

#define EACH_TILING(item, family) LIST_EACH(item, &(family)->tilings, berth_tiling, link)

static berth_status no_heap(void)
{
    return NO_HEAP("passing a value between a datum and its tiles");
}

static bool is_wrapped(const struct family *family)
{
    return family->parent->home.address;
}

static void set_state(struct tile *tile, enum tile_state state)
{
    tile->tiling->in_state[tile->state]--;
    tile->tiling->in_state[state]++;
    tile->state = state;
}

static bool is_all_stale(const berth_tiling *tiling)
{
    return tiling->in_state[TILE_STALE] == tiling->count;
}

/* A shipment to a tile from its parent, or back. Each is ordered on the whole parent: with boxes,
 * it would look back over all the others. */
static berth_task *new_trip(const struct tile *tile, bool back)
{
    const struct family *family = tile->tiling->family;
    struct span box[BERTH_MAX_RANK];
    tile_box(tile, box);
    berth_task *trip = back ? shipping_new(family->parent, box, tile->data, NULL)
                            : shipping_new(tile->data, NULL, family->parent, box);
    if (!trip)
        return NULL;
    trip->accesses[back].box = NULL;
    trip->accesses[back].mode |= BERTH_READ;
    task_shipment(trip)->same_home = is_wrapped(family);
    task_shipment(trip)->joins = back;
    task_shipment(trip)->lazy = !back;
    return trip;
}

/* Trips back are planned one after another. A write-back, which is not needed, lets each tile leave
 * for home as soon as it is done. */
static void send_ahead(const struct tile *tile, memory_id wanted)
{
    berth_data *data = tile->data;
    berth_task *chore = NULL;
    if (data->writes_back && !is_device_memory(wanted) && !is_composite_memory(wanted))
        chore = post_new_chore(data, JOB_WRITE_BACK, BERTH_READ, NO_MEMORY);
    if (chore)
        shipping_post(data->context, chore);
}

static void post_trip_back(const struct tile *tile, berth_task *trip, enum cargo cargo,
                           memory_id wanted)
{
    struct family *family = tile->tiling->family;
    task_shipment(trip)->cargo = cargo;
    task_shipment(trip)->wanted = wanted;
    if (cargo == CARGO_VALUE) {
        send_ahead(tile, wanted);
        family->parent->broadcast_to = 0;
        data_unsettle(family->parent);
    }
    shipping_post(family->context, trip);
}

/* For a tile that is not stale. */
static void retire(struct tile *tile, enum cargo cargo, memory_id wanted)
{
    berth_task *trip = tile->return_trip;
    upkeep_conclude(tile->data);
    trip->accesses[0].mode = BERTH_UPDATE;
    trip->accesses[0].gates = true;
    task_shipment(trip)->empties = true;
    post_trip_back(tile, trip, tile->state == TILE_OWNED ? cargo : CARGO_NONE, wanted);
    tile->return_trip = NULL;
    tile->data->broadcast_to = 0;
    data_settle(tile->data);
    set_state(tile, TILE_STALE);
}

/* For an owned tile. A wait on a parent with no home to fill needs only the outcome. */
static berth_status gather(struct tile *tile, memory_id wanted)
{
    bool only_outcome = wanted == NO_MEMORY && !tile->data->writes_back;
    berth_task *trip = new_trip(tile, true);
    if (!trip)
        return no_heap();
    upkeep_conclude(tile->data);
    post_trip_back(tile, trip, only_outcome ? CARGO_OUTCOME : CARGO_VALUE, wanted);
    if (!only_outcome)
        set_state(tile, TILE_SHARED);
    return BERTH_OK;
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
    EACH_TILE_IN(tile, &walk, tiling, intent->box)
    {
        if (writes && tile->state != TILE_STALE && !overwrites(intent, tile))
            retire(tile, CARGO_VALUE, intent->memory);
        else if (!writes && tile->state == TILE_OWNED)
            TRY(gather(tile, intent->memory));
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

/* Trips to tiles only read the parent, so this is what makes them follow its readers. */
static berth_status await_parent(struct family *family)
{
    if (!family->parent_busy)
        return BERTH_OK;
    berth_task *barrier = post_new_chore(family->parent, JOB_COPY, BERTH_UPDATE, NO_MEMORY);
    if (!barrier)
        return no_heap();
    barrier->accesses->memory = MEMORY_ANYWHERE;
    shipping_post(family->context, barrier);
    family->parent_busy = false;
    return BERTH_OK;
}

/* With no cargo, it only orders the tile's writers after the other uses of their home. */
static berth_status scatter(struct tile *tile, enum cargo cargo, memory_id wanted)
{
    berth_task *trip = new_trip(tile, false);
    if (!trip)
        return no_heap();
    if (cargo == CARGO_NONE)
        trip->accesses[1].mode = BERTH_UPDATE;
    task_shipment(trip)->cargo = cargo;
    task_shipment(trip)->wanted = wanted == NO_MEMORY ? (memory_id)MEMORY_OF_TASK : wanted;
    shipping_post(tile->data->context, trip);
    set_state(tile, TILE_SHARED);
    return BERTH_OK;
}

static berth_status prepare_tile(struct tile *tile, const struct intent *intent)
{
    struct family *family = tile->tiling->family;
    bool writes = intent->mode & BERTH_WRITE;
    if (tile->state == TILE_OWNED || (tile->state == TILE_SHARED && !writes))
        return BERTH_OK;
    if (!tile->return_trip && !(tile->return_trip = new_trip(tile, true)))
        return no_heap();

    struct span box[BERTH_MAX_RANK];
    struct intent others = {writes ? BERTH_UPDATE : BERTH_READ, tile_box(tile, box), MEMORY_OF_TASK,
                            NULL};
    upkeep_conclude(family->parent);
    TRY(collect_all(family, tile->tiling, &others));
    bool claims_home = writes && is_wrapped(family);
    if (claims_home)
        TRY(await_parent(family));
    if (tile->state == TILE_SHARED)
        return claims_home ? scatter(tile, CARGO_NONE, NO_MEMORY) : BERTH_OK;
    if (intent->mode == BERTH_WRITE && !intent->box)
        return claims_home ? scatter(tile, CARGO_VALUE, tile->data->home_memory) : BERTH_OK;
    return scatter(tile, CARGO_VALUE, intent->memory);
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
    if (data->is_tile && data->tile->state == TILE_OWNED)
        return BERTH_OK;
    struct intent resolved = *intent;
    resolved.memory = memory_wanted(data, intent);
    if (data->is_tile)
        return prepare_tile(data->tile, &resolved);
    data->family->parent_busy = true;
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

/* A shape-only parent whose tiles have all of the value would only take up room. */
static void vacate_parent(const struct family *family)
{
    berth_task *discard = post_new_chore(family->parent, JOB_DISCARD, BERTH_WRITE, NO_MEMORY);
    if (discard)
        shipping_post(family->context, discard);
}

static void note_tile_written(struct tile *tile)
{
    berth_tiling *own = tile->tiling;
    struct family *family = own->family;
    struct span box[BERTH_MAX_RANK];
    own->has_undefined |= !tile->data->defined;
    if (tile->state == TILE_OWNED)
        return;
    set_state(tile, TILE_OWNED);
    family->parent->defined = true;
    EACH_TILING(tiling, family)
    if (tiling != own)
        pass_on_defined(tiling, tile_box(tile, box));
    if (own->in_state[TILE_OWNED] == own->count && !is_wrapped(family))
        vacate_parent(family);
}

void family_before_write(berth_data *data, const struct span *box)
{
    if (data->is_tile) {
        note_tile_written(data->tile);
        return;
    }
    EACH_TILING(tiling, data->family)
    {
        struct tile_walk walk;
        if (!is_all_stale(tiling))
            EACH_TILE_IN(tile, &walk, tiling, box)
        if (tile->state != TILE_STALE)
            retire(tile, CARGO_NONE, NO_MEMORY);
        pass_on_defined(tiling, box);
    }
}

void family_recall(berth_tiling *tiling, bool keep_value)
{
    for (struct tile *tile = tiling->tiles; tile < tiling->tiles + tiling->count; tile++)
        if (tile->state != TILE_STALE)
            retire(tile, keep_value ? CARGO_VALUE : CARGO_OUTCOME, MEMORY_OF_TASK);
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
    EACH_MEMBER_ACCESS(access, task)
    {
        struct family *family = family_of(access->data);
        family->level = NULL;
        family->several_levels = family->written = false;
    }
    EACH_MEMBER_ACCESS(access, task)
    {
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
