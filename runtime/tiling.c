/* The beginning and the end of tilings. */
#include "runtime/data.h"
#include "runtime/family.h"
#include "runtime/halo.h"
#include "runtime/replay/record.h"
#include "runtime/shipping.h"
#include "scheduler/chores.h"
#include "scheduler/device_threads.h"
#include "support/descriptor.h"
#include "support/heap.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Each takes some hundreds of bytes, so that far more would exhaust the host before failing. */
static const uint64_t MOST_TILES = BIT(24);

static berth_status check_count(uint64_t count)
{
    if (count > MOST_TILES)
        return FAIL(BERTH_ERROR_INVALID, "that makes %" PRIu64 " tiles, but the most is %" PRIu64,
                    count, MOST_TILES);
    return BERTH_OK;
}

static berth_status check_extents(const berth_cut *cut, uint64_t extent)
{
    uint64_t sum = 0;
    for (uint64_t index = 0; index < cut->count; index++) {
        if (!cut->extents[index])
            return FAIL(BERTH_ERROR_INVALID, "entry %" PRIu64 " of `extents` is zero", index);
        sum = add_saturating(sum, cut->extents[index]);
    }
    if (sum != extent)
        return FAIL(BERTH_ERROR_INVALID,
                    "the `extents` add up to %" PRIu64 ", but it has %" PRIu64 " elements", sum,
                    extent);
    return BERTH_OK;
}

static berth_status check_cut(const berth_cut *cut, const berth_data *data, unsigned axis)
{
    if (axis >= data->rank)
        return cut->extent || cut->count || cut->extents || cut->halo
                   ? FAIL(BERTH_ERROR_INVALID, "it is set, but the datum has rank %d", data->rank)
                   : BERTH_OK;
    uint64_t extent = data->axes[axis].extent;
    if (cut->extent && (cut->count || cut->extents))
        return FAIL(BERTH_ERROR_INVALID, "it has both an `extent` and a `count` or `extents`");
    if (cut->extents && !cut->count)
        return FAIL(BERTH_ERROR_INVALID, "it has `extents`, but no `count` of them");
    if (cut->count > extent)
        return FAIL(BERTH_ERROR_INVALID, "its %" PRIu64 " elements cannot make %" PRIu64 " tiles",
                    extent, cut->count);
    TRY(check_count(cut->count));
    return cut->extents ? check_extents(cut, extent) : BERTH_OK;
}

static uint64_t count_along(const berth_cut *cut, uint64_t extent)
{
    return cut->extent ? divide_up(extent, cut->extent) : max_u64(cut->count, 1);
}

static berth_status check_split(const berth_data *data, const berth_tiling_desc *desc)
{
    if (data->is_tile || data->has_length || !data->bytes)
        return FAIL(BERTH_ERROR_INVALID, "it %s",
                    data->is_tile      ? "is a tile itself"
                    : data->has_length ? "has a length"
                                       : "has no bytes");
    if (desc->reserved)
        return FAIL(BERTH_ERROR_INVALID, "a `reserved` field is not zero");
    TRY(switch_check(desc->corners, "corners"));
    uint64_t count = 1;
    for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++) {
        if (check_cut(&desc->axis[axis], data, axis) != BERTH_OK)
            return FAIL(BERTH_ERROR_INVALID, "axis %u: %s", axis, berth_last_error());
        if (axis < data->rank)
            count *= count_along(&desc->axis[axis], data->axes[axis].extent);
    }
    return check_count(count);
}

static void fill_edges(uint64_t *edges, const berth_cut *cut, uint64_t extent)
{
    uint64_t count = count_along(cut, extent);
    for (uint64_t index = 0; index < count; index++) {
        uint64_t even = cut->extent ? cut->extent : extent / count + (index < extent % count);
        uint64_t length = cut->extents ? cut->extents[index] : even;
        edges[index + 1] = edges[index] + min_u64(length, extent - edges[index]);
    }
}

/* Its tiles have no data yet. */
static berth_tiling *tiling_new(const berth_data *parent, const berth_tiling_desc *desc)
{
    berth_tiling head = {.context = parent->context, .rank = parent->rank, .count = 1};
    uint64_t edge_count = 0;
    for (unsigned axis = 0; axis < head.rank; axis++) {
        head.along[axis] = count_along(&desc->axis[axis], parent->axes[axis].extent);
        head.count *= head.along[axis];
        edge_count += head.along[axis] + 1;
    }
    head.in_state[TILE_STALE] = head.count;
    berth_tiling *tiling = heap_allocate(sizeof head + head.count * sizeof(struct tile) +
                                         edge_count * sizeof(uint64_t));
    if (!tiling)
        return NULL;
    *tiling = head;
    uint64_t *edges = (uint64_t *)&tiling->tiles[head.count];
    for (unsigned axis = 0; axis < head.rank; axis++) {
        fill_edges(edges, &desc->axis[axis], parent->axes[axis].extent);
        tiling->edges[axis] = edges;
        edges += head.along[axis] + 1;
    }
    for (uint64_t index = 0; index < head.count; index++)
        tiling->tiles[index].tiling = tiling;
    return tiling;
}

static berth_status make_tile(const berth_data *parent, struct tile *tile)
{
    const berth_tiling *tiling = tile->tiling;
    struct span box[BERTH_MAX_RANK];
    char name[256];
    size_t length = (size_t)snprintf(name, sizeof name, "%.128s[", datum_name(parent));
    uint64_t index = (uint64_t)(tile - tiling->tiles);
    for (unsigned axis = 0; axis < tiling->rank; index /= tiling->along[axis++])
        length += (size_t)snprintf(name + length, sizeof name - length, "%s%" PRIu64,
                                   axis ? "," : "", index % tiling->along[axis]);
    (void)snprintf(name + length, sizeof name - length, "]");
    if (!(tile->data = data_new_tile(parent, tile_box(tile, box), name)))
        return NO_HEAP("a tile");
    tile->data->tile = tile;
    return BERTH_OK;
}

static berth_status make_tiles(const berth_data *parent, const berth_tiling_desc *desc,
                               berth_tiling *tiling)
{
    TRY(halo_check_tiling(desc, tiling));
    for (uint64_t index = 0; index < tiling->count; index++)
        TRY(make_tile(parent, &tiling->tiles[index]));
    for (uint64_t index = 0; index < tiling->count; index++)
        TRY(halo_frame_tile(parent, desc, &tiling->tiles[index]));
    return BERTH_OK;
}

/* Call it with the submission lock. */
static berth_status adopt(berth_data *parent, berth_tiling *tiling)
{
    berth_context *context = parent->context;
    if (!parent->family) {
        if (!(parent->family = heap_allocate(sizeof *parent->family)))
            return NO_HEAP("a tiling");
        *parent->family =
            (struct family){.context = context, .parent = parent, .parent_busy = true};
        parent->upkeep |= UPKEEP_TILES;
    }
    tiling->family = parent->family;
    tiling->has_undefined = !parent->defined;
    list_append(&parent->family->tilings, &tiling->link);
    for (struct tile *tile = tiling->tiles; tile < tiling->tiles + tiling->count; tile++) {
        tile->data->defined = parent->defined;
        list_append(&context->data, &tile->data->registered);
    }
    return BERTH_OK;
}

static berth_status split(berth_data *data, const berth_tiling_desc *desc, berth_tiling **tiling)
{
    berth_context *context = data->context;
    TRY(check_split(data, desc));
    if (!data->home.address)
        TRY(device_threads_need_mover(&context->scheduler));
    berth_tiling *made = tiling_new(data, desc);
    if (!made)
        return NO_HEAP("a tiling");
    berth_status status = make_tiles(data, desc, made);
    if (status == BERTH_OK) {
        lock_take(&context->submission);
        status = adopt(data, made);
        lock_drop(&context->submission);
    }
    if (status == BERTH_OK) {
        *tiling = made;
        return BERTH_OK;
    }
    for (uint64_t index = 0; index < made->count && made->tiles[index].data; index++) {
        free(made->tiles[index].data->frame);
        free(made->tiles[index].data);
    }
    free(made);
    return status;
}

berth_status berth_data_split_sized(berth_data *data, const berth_tiling_desc *desc,
                                    size_t desc_size, berth_tiling **tiling)
{
    REQUIRE(data);
    REQUIRE(desc);
    REQUIRE(tiling);
    berth_tiling_desc full;
    TRY(descriptor_read(&full, sizeof full, desc, desc_size, "berth_tiling_desc"));
    TRY(context_check_usable(data->context));
    TRY(context_check_alone(data->context, "berth_data_split"));
    berth_status status = split(data, &full, tiling);
    if (status != BERTH_OK)
        return FAIL(status, "splitting datum \"%s\": %s", datum_name(data), berth_last_error());
    return BERTH_OK;
}

static void destroy_recalled(berth_tiling *tiling)
{
    struct family *family = tiling->family;
    for (struct tile *tile = tiling->tiles; tile < tiling->tiles + tiling->count; tile++) {
        shipping_take_back(family->context, tile->return_trip);
        data_release(tile->data);
    }
    list_remove(&family->tilings, &tiling->link);
    if (tiling->context->closing)
        list_append(&tiling->context->dead_tilings, &tiling->link);
    else
        free(tiling);
}

void tilings_free_all(berth_context *context)
{
    for (struct link *link = context->dead_tilings.first, *next; link; link = next) {
        next = link->next;
        free(CONTAINER(link, berth_tiling, link));
    }
}

void family_destroy(struct family *family)
{
    while (family && family->tilings.first)
        destroy_recalled(CONTAINER(family->tilings.first, berth_tiling, link));
    free(family);
}

void tiling_release(berth_tiling *tiling)
{
    struct family *family = tiling->family;
    family_recall(tiling, true);
    destroy_recalled(tiling);
    if (!family->tilings.first) {
        family->parent->family = NULL;
        family->parent->upkeep &= (uint8_t)~UPKEEP_TILES;
        free(family);
    }
}

void berth_tiling_destroy(berth_tiling *tiling)
{
    if (!tiling || tiling->context->closing)
        return;
    berth_context *context = tiling->context;
    berth_recording *recording = recording_here(context);
    if (recording && record_tiling_farewell(recording, tiling))
        return;
    lock_take(&context->submission);
    tiling_release(tiling);
    lock_drop(&context->submission);
    chores_delegate(&context->scheduler);
}

uint64_t berth_tiling_count(const berth_tiling *tiling)
{
    return tiling ? tiling->count : 0;
}

uint64_t berth_tiling_count_along(const berth_tiling *tiling, unsigned axis)
{
    return tiling && axis < tiling->rank ? tiling->along[axis] : 0;
}

berth_data *berth_tiling_tile(const berth_tiling *tiling, uint64_t index)
{
    return index < berth_tiling_count(tiling) ? tiling->tiles[index].data : NULL;
}

berth_status berth_tiling_box(const berth_tiling *tiling, uint64_t index, berth_box *box)
{
    REQUIRE(tiling);
    REQUIRE(box);
    if (index >= tiling->count)
        return FAIL(BERTH_ERROR_INVALID, "there is no tile %" PRIu64 " among %" PRIu64, index,
                    tiling->count);
    struct span spans[BERTH_MAX_RANK];
    tile_box(&tiling->tiles[index], spans);
    *box = (berth_box){.rank = tiling->rank};
    for (unsigned axis = 0; axis < tiling->rank; axis++) {
        box->origin[axis] = spans[axis].begin;
        box->extent[axis] = spans[axis].end - spans[axis].begin;
    }
    return BERTH_OK;
}
