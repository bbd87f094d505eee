/* Steps that copy boxes and resize, for which only a part of a datum travels, or none. */
#include "support/bits.h"
#include "tests/runtime/ranks/random/spread.h"

static bool could_take(const struct datum *datum, const struct access *from)
{
    bool fits = datum && datum != from->datum && !is_token(datum) && !datum->read_only &&
                datum->rank == from->datum->rank && datum->last_word == from->datum->last_word;
    for (unsigned axis = 0; fits && axis < datum->rank; axis++)
        fits = datum->extent[axis] >= from->box.extent[axis];
    return fits;
}

static berth_box draw_small_box(struct program *program, const struct datum *datum)
{
    berth_box box = {.rank = datum->rank};
    for (unsigned axis = 0; axis < datum->rank; axis++) {
        box.origin[axis] = draw(program, datum->extent[axis]);
        box.extent[axis] = 1 + draw(program, datum->extent[axis] - (uint32_t)box.origin[axis]);
    }
    return box;
}

static bool draw_sides(struct program *program, struct access *to, struct access *from)
{
    *from = (struct access){draw_array(program), BERTH_READ, .spot.device = HOST};
    if (!from->datum)
        return false;
    from->box = draw_small_box(program, from->datum);
    if (!is_written(from))
        return false;
    *to = (struct access){draw_whole(program), BERTH_WRITE, .spot.device = HOST, .box = from->box};
    if (!could_take(to->datum, from))
        to->datum = define_owned(program, from->datum);
    if (!could_take(to->datum, from))
        return false;
    for (unsigned axis = 0; axis < to->box.rank; axis++)
        to->box.origin[axis] =
            draw(program, to->datum->extent[axis] - (uint32_t)to->box.extent[axis] + 1);
    return true;
}

void step_ship_a_box(struct program *program)
{
    struct access to, from;
    if (!draw_sides(program, &to, &from))
        return;
    struct spread *spread = spread_of(program);
    const struct holding *source = holding_of(program, from.datum);
    int rank = holding_of(program, to.datum)->owner;
    bool travels = rank != source->owner && !(source->holders & BIT(rank));
    struct view box = packed_view(&from, from.datum->contents->values);
    if (travels && rank == spread->rank)
        spread->bytes_due += view_size(&box) * datum_packed_shape(from.datum).element_size;
    feature_if(program, FEATURE_BOX_COPY, travels);

    spread_doubt(from.datum);
    note_access(program, &to, rank);
    struct entry entry = entry_on(ENTRY_COPY_BOX, &from, &to);
    perform_operation(program, &entry, room_needed(&to.spot, to.datum));
    spread_doubt(to.datum);
}

void step_resize_owned(struct program *program)
{
    uint64_t random = program->random;
    struct datum *old = draw_whole(program); /* as step_resize is about to */
    program->random = random;
    step_resize(program);
    if (!old || old->handle)
        return;
    struct datum *resized = &program->data[program->data_count - 1];
    holding_of(program, resized)->owner = holding_of(program, old)->owner;
    EXPECT_EQ(berth_data_owner(resized->handle), holding_of(program, old)->owner);
    if (datum_taints(old))
        datum_taint(resized, DOUBTED);
    feature_if(program, FEATURE_RESIZING, holding_of(program, old)->holders);
}
