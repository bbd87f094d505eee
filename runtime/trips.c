#include "runtime/trips.h"

#include "runtime/data.h"
#include "runtime/shipping.h"
#include "support/heap.h"

static berth_status no_heap(void)
{
    return NO_HEAP("passing a value between a datum and its tiles");
}

void tile_set_state(struct tile *tile, enum tile_state state)
{
    tile->tiling->in_state[tile->state]--;
    tile->tiling->in_state[state]++;
    tile->state = state;
    tile->lent = false;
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
    task_shipment(trip)->same_home = family_is_wrapped(family);
    task_shipment(trip)->joins = back;
    task_shipment(trip)->lazy = !back;
    return trip;
}

berth_status tile_reserve_return(struct tile *tile)
{
    if (!tile->return_trip)
        tile->return_trip = new_trip(tile, true);
    return tile->return_trip ? BERTH_OK : no_heap();
}

void tile_send_ahead(const struct tile *tile, memory_id wanted)
{
    berth_data *data = tile->data;
    if (tile->state != TILE_OWNED || !data->writes_back || is_device_memory(wanted) ||
        is_composite_memory(wanted))
        return;
    upkeep_conclude(data);
    berth_task *chore = post_new_chore(data, JOB_WRITE_BACK, BERTH_READ, NO_MEMORY);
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
        family->parent->broadcast_to = 0;
        data_unsettle(family->parent);
    }
    shipping_post(family->context, trip);
}

void tile_retire(struct tile *tile, enum cargo cargo, memory_id wanted)
{
    berth_task *trip = tile->return_trip;
    upkeep_conclude(tile->data);
    trip->accesses[0].mode = BERTH_UPDATE;
    trip->accesses[0].gates = true;
    task_shipment(trip)->empties = true;
    post_trip_back(tile, trip, tile_is_newer(tile) ? cargo : CARGO_NONE, wanted);
    tile->return_trip = NULL;
    tile->data->broadcast_to = 0;
    data_settle(tile->data);
    tile_set_state(tile, TILE_STALE);
}

/* A wait on a parent with no home to fill needs only the outcome. */
berth_status tile_gather(struct tile *tile, memory_id wanted)
{
    bool only_outcome = wanted == NO_MEMORY && !tile->data->writes_back;
    berth_task *trip = new_trip(tile, true);
    if (!trip)
        return no_heap();
    upkeep_conclude(tile->data);
    tile_send_ahead(tile, wanted);
    post_trip_back(tile, trip, only_outcome ? CARGO_OUTCOME : CARGO_VALUE, wanted);
    if (!only_outcome)
        tile_set_state(tile, TILE_SHARED);
    return BERTH_OK;
}

berth_status parent_await_readers(struct family *family)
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

berth_status tile_scatter(struct tile *tile, enum cargo cargo, memory_id wanted)
{
    berth_task *trip = new_trip(tile, false);
    if (!trip)
        return no_heap();
    if (cargo == CARGO_NONE)
        trip->accesses[1].mode = BERTH_UPDATE;
    task_shipment(trip)->cargo = cargo;
    task_shipment(trip)->wanted = wanted;
    shipping_post(tile->data->context, trip);
    tile_set_state(tile, TILE_SHARED);
    return BERTH_OK;
}

/* Where two boxes of the parent meet, as a box of the tile that is the first. */
static void overlap_within(const berth_data *tile, const struct span *own, const struct span *other,
                           struct span *box)
{
    for (unsigned axis = 0; axis < tile->rank; axis++)
        box[axis] = (struct span){max_u64(own[axis].begin, other[axis].begin) - own[axis].begin,
                                  min_u64(own[axis].end, other[axis].end) - own[axis].begin};
}

berth_status tile_take_piece(const struct tile *tile, struct tile *donor, memory_id wanted)
{
    struct span ours[BERTH_MAX_RANK];
    struct span theirs[BERTH_MAX_RANK];
    struct span written[BERTH_MAX_RANK];
    struct span read[BERTH_MAX_RANK];
    overlap_within(tile->data, tile_box(tile, ours), tile_box(donor, theirs), written);
    overlap_within(donor->data, theirs, ours, read);
    berth_task *trip = shipping_new(tile->data, written, donor->data, read);
    if (!trip)
        return no_heap();
    task_shipment(trip)->cargo = CARGO_VALUE;
    task_shipment(trip)->wanted = wanted;
    task_shipment(trip)->lazy = true;
    upkeep_conclude(donor->data);
    shipping_post(tile->data->context, trip);
    donor->lent = true;
    return BERTH_OK;
}

void parent_vacate(const struct family *family)
{
    berth_task *discard = post_new_chore(family->parent, JOB_DISCARD, BERTH_WRITE, NO_MEMORY);
    if (discard)
        shipping_post(family->context, discard);
}
