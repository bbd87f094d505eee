/* Steps that split data into tiles, copy boxes, and resize. */
#include "support/bits.h"
#include "tests/runtime/random/script.h"

#include <stdio.h>

enum {
    MOST_ALONG = 4,
    WIDEST_HALO = 3,
    TRIES_FOR_A_PARTNER = 8
};

/* How an axis is cut, and the lengths that this must give. */
struct cutting {
    berth_cut cut;
    uint32_t count;
    uint64_t lengths[MOST_ALONG];
};

static void cut_by_extent(uint32_t extent, struct cutting *cutting)
{
    uint64_t length = cutting->cut.extent = divide_up(extent, cutting->count);
    cutting->count = (uint32_t)divide_up(extent, length);
    for (uint32_t i = 0; i < cutting->count; i++)
        cutting->lengths[i] = min_u64(length, extent - i * length);
}

static void cut_by_count(uint32_t extent, struct cutting *cutting)
{
    cutting->cut.count = cutting->count;
    for (uint32_t i = 0; i < cutting->count; i++)
        cutting->lengths[i] = extent / cutting->count + (i < extent % cutting->count);
}

static void cut_at_random(struct program *program, uint32_t extent, struct cutting *cutting)
{
    cutting->cut = (berth_cut){.count = cutting->count, .extents = cutting->lengths};
    for (uint32_t i = 0, after = cutting->count; after-- > 0; i++) {
        cutting->lengths[i] = after > 0 ? 1 + draw(program, extent - after) : extent;
        extent -= (uint32_t)cutting->lengths[i];
    }
}

static void draw_cutting(struct program *program, uint32_t extent, uint32_t most,
                         struct cutting *cutting)
{
    uint32_t count = 1 + draw(program, (uint32_t)min_u64(min_u64(extent, MOST_ALONG), most));
    *cutting = (struct cutting){.count = count, .lengths = {extent}};
    if (count == 1)
        return;
    if (one_in(program, 3))
        cut_by_extent(extent, cutting);
    else if (one_in(program, 2))
        cut_by_count(extent, cutting);
    else
        cut_at_random(program, extent, cutting);
}

static void describe_tile(struct tiling *tiling, const struct cutting *cuttings, uint32_t index)
{
    const struct datum *parent = tiling->parent;
    struct datum *tile = &tiling->tiles[index];
    *tile = (struct datum){.handle = berth_tiling_tile(tiling->handle, index),
                           .contents = parent->contents,
                           .tiling = tiling,
                           .rank = parent->rank,
                           .last_word = parent->last_word,
                           .read_only = parent->read_only};
    snprintf(tile->name, sizeof tile->name, "%.3s/%c%u", parent->name, tiling->letter,
             index % MAX_TILES);
    berth_box box;
    EXPECT_OK(berth_tiling_box(tiling->handle, index, &box));
    for (unsigned axis = 0; axis < WORK_AXES; index /= cuttings[axis++].count) {
        uint32_t position = index % cuttings[axis].count;
        tile->extent[axis] = (uint32_t)cuttings[axis].lengths[position];
        for (uint32_t before = 0; before < position; before++)
            tile->origin[axis] += (uint32_t)cuttings[axis].lengths[before];
        EXPECT_EQ(box.origin[axis], tile->origin[axis]);
        EXPECT_EQ(box.extent[axis], axis < tile->rank ? tile->extent[axis] : 0);
    }
}

void step_split(struct program *program)
{
    struct datum *parent = draw_whole(program);
    if (!program->has_tiles || !parent || is_token(parent) || program->tiling_count == MAX_TILINGS)
        return;
    struct tiling *tiling = &program->tilings[program->tiling_count];
    *tiling = (struct tiling){.parent = parent,
                              .letter = (char)('a' + program->tiling_count++),
                              .corners = one_in(program, 2),
                              .count = 1};
    berth_tiling_desc desc = {.corners = tiling->corners ? BERTH_DEFAULT : BERTH_OFF};
    struct cutting cuttings[WORK_AXES];
    bool has_halos = !one_in(program, 3);
    for (unsigned axis = 0; axis < WORK_AXES; axis++) {
        draw_cutting(program, parent->extent[axis], MAX_TILES / tiling->count, &cuttings[axis]);
        tiling->count *= cuttings[axis].count;
        EXPECT(tiling->count > 0);
        desc.axis[axis] = cuttings[axis].cut;
        if (has_halos && cuttings[axis].count > 1 && !one_in(program, 8))
            desc.axis[axis].halo = tiling->halo[axis] = 1 + draw(program, WIDEST_HALO);
    }
    EXPECT_OK(INSIST(program, berth_data_split(parent->handle, &desc, &tiling->handle)));
    EXPECT_EQ(berth_tiling_count(tiling->handle), tiling->count);
    for (uint32_t index = 0; index < tiling->count; index++)
        describe_tile(tiling, cuttings, index);
    narrate_tiling(program, tiling);
}

void step_destroy_tiling(struct program *program)
{
    struct datum *tile = draw_datum(program);
    if (!tile || !tile->tiling)
        return;
    narrate(program, "destroy tiling %c", tile->tiling->letter);
    berth_tiling_destroy(tile->tiling->handle);
    tile->tiling->handle = NULL;
    tally_if(program, TRAIT_TILING_DESTROYED, true);
}

/* Adds the tile's halo to an access, if it has one that may be read. */
void try_adding_halo(struct access *access)
{
    const struct datum *tile = access->datum;
    if (!tile->tiling || access->box.rank > 0)
        return;
    struct access framed = *access;
    framed.has_halo = true;
    framed.approach.corners = tile->tiling->corners;
    for (unsigned axis = 0; axis < WORK_AXES; axis++) {
        uint32_t rest =
            tile->tiling->parent->extent[axis] - tile->origin[axis] - tile->extent[axis];
        framed.approach.before[axis] =
            (uint8_t)min_u64(tile->tiling->halo[axis], tile->origin[axis]);
        framed.approach.after[axis] = (uint8_t)min_u64(tile->tiling->halo[axis], rest);
    }
    if (margins_are_written(&framed))
        *access = framed;
}

static bool draw_copy(struct program *program, struct access *to, struct access *from)
{
    *to = (struct access){draw_datum(program), BERTH_WRITE, .spot.device = HOST};
    *from = (struct access){draw_datum(program), BERTH_READ, .spot.device = HOST};
    if (!to->datum || !from->datum || is_token(to->datum) || to->datum->read_only ||
        to->datum->rank != from->datum->rank || to->datum->last_word != from->datum->last_word)
        return false;
    to->box.rank = from->box.rank = to->datum->rank;
    for (unsigned axis = 0; axis < to->box.rank; axis++) {
        uint32_t most = (uint32_t)min_u64(to->datum->extent[axis], from->datum->extent[axis]);
        uint32_t extent = one_in(program, 3) ? most : 1 + draw(program, most);
        to->box.extent[axis] = from->box.extent[axis] = extent;
        to->box.origin[axis] = draw(program, to->datum->extent[axis] - extent + 1);
        from->box.origin[axis] = draw(program, from->datum->extent[axis] - extent + 1);
    }
    return is_written(from) && !mixes_views(to, from) &&
           !(to->datum == from->datum && boxes_overlap(&to->box, &from->box));
}

void step_copy_box(struct program *program)
{
    struct access to, from;
    for (int tries = 1; !draw_copy(program, &to, &from); tries++)
        if (tries == TRIES_FOR_A_PARTNER)
            return;
    struct entry entry = entry_on(ENTRY_COPY_BOX, &from, &to);
    perform_operation(program, &entry, room_needed(&to.spot, to.datum));
    tally_if(program, TRAIT_BOX_COPY, true);
    tally_if(program, TRAIT_COPY_WITHIN_DATUM, to.datum == from.datum);
}

static void model_resize(struct program *program, struct datum *resized, struct datum *old)
{
    berth_box common = {.rank = old->rank};
    for (unsigned axis = 0; axis < old->rank; axis++)
        common.extent[axis] = min_u64(old->extent[axis], resized->extent[axis]);
    struct access to = {resized, BERTH_WRITE, .box = common};
    struct access from = {old, BERTH_READ, .box = common};
    model_copy(program, &to, &from, NO_GROUP);
    /* Unlike a copy, it is sure to spoil only the elements that were spoiled. */
    struct view now = taint_view(&to);
    struct view before = taint_view(&from);
    for (uint32_t i = 0; i < view_size(&now); i++)
        *view_at(&now, i) = uncertain(*view_at(&now, i)) | *view_at(&before, i);
    view_copy(packed_view(&to, resized->contents->written),
              packed_view(&from, old->contents->written));
    resized->contents->is_blank = old->contents->is_blank;
    resized->contents->write_was_refused = old->contents->write_was_refused;
}

/* Long elements allow no growth, or the datum might outgrow every budget. */
void step_resize(struct program *program)
{
    struct datum *old = draw_whole(program);
    if (!old || is_token(old) || draw_tiling(program, old) || program->data_count == MAX_DATA)
        return;
    struct datum *resized = new_datum(program);
    resized->last_word = old->last_word;
    draw_extents(program, resized, old->rank);
    for (unsigned axis = 0; old->last_word > 0 && axis < old->rank; axis++)
        resized->extent[axis] = 1 + draw(program, old->extent[axis]);
    narrate(program, "resize %s to be:", old->name);
    narrate_datum(program, resized);

    resized->handle = old->handle;
    EXPECT_OK(INSIST(program, berth_data_resize(&resized->handle, datum_packed_shape(resized))));
    note_given_up(program, old);
    model_resize(program, resized, old);
    tally_if(program, datum_bytes(resized) > datum_bytes(old) ? TRAIT_GROWTH : TRAIT_SHRINKING,
             true);
}
