/* Steps that make, move and give up data. */
#include "tests/runtime/random/script.h"

#include <stdio.h>
#include <string.h>

/* Makes the elements long, so that the datum spans several blocks of a composite. */
static void enlarge(struct program *program, struct datum *datum)
{
    uint32_t bytes =
        CHUNKED_BYTES + draw(program, MAX_LARGE_BYTES - CHUNKED_BYTES - MAX_SMALL_BYTES);
    if (one_in(program, 4))
        bytes /= 2;
    datum->last_word = (uint32_t)(bytes / datum_bytes(datum));
}

/* Lays the datum out in new memory, often with padding before, between and after its rows. */
void draw_home(struct program *program, struct datum *datum)
{
    uint32_t words = datum->last_word + 1;
    bool padded = one_in(program, 2);
    uint32_t stride = padded && words == 1 && one_in(program, 4) ? 2 : 1;
    for (unsigned axis = 0; axis < WORK_AXES; axis++) {
        datum->home.extent[axis] = datum->extent[axis];
        datum->home.stride[axis] = stride * words;
        stride *= datum->extent[axis];
        if (padded && (words == 1 || stride >= 16))
            stride += draw(program, 4);
    }
    uint32_t lead = draw(program, 5);
    enum memory_kind kind = draw(program, MEMORY_KINDS);
    datum->memory =
        caller_allocate(program->rig, kind, draw_device(program), lead + stride * words + 1);
    datum->home.base = datum->memory.words + lead;
    home_fill(program, datum);

    datum->read_only = one_in(program, 8);
    datum->write_back = !one_in(program, 8);
}

/* Leaves a kernel of the caller's updating the memory, with the context ordered after it. */
static void start_own_update(struct program *program, struct datum *datum)
{
    struct action action = {
        draw_job(program, 1), {{datum, .mode = BERTH_UPDATE}}, 1, .group = NO_GROUP};
    action.job.approaches[0].last_word = datum->last_word;
    action.job.modes[0] = BERTH_UPDATE;
    action.job.seconds = 1e-4;
    model_do(program, &action);

    berth_stream stream = draw_stream(program, datum->memory.device);
    caller_launch(program->rig, stream, &(struct work){action.job, .views = {datum->home}});
    EXPECT_OK(berth_context_after(program->rig->context, stream));
    datum->in_own_streams = true;
}

static void count_release(void *datum)
{
    ((struct datum *)datum)->releases++;
}

berth_data_desc describe_datum(struct program *program, struct datum *datum)
{
    berth_data_desc desc = {.name = datum->name,
                            .shape = datum_packed_shape(datum),
                            .memory = datum->home.base,
                            .read_only = datum->read_only ? BERTH_ON : BERTH_DEFAULT,
                            .write_back = datum->write_back ? BERTH_DEFAULT : BERTH_OFF,
                            .pin = one_in(program, 2) ? BERTH_ON : BERTH_DEFAULT,
                            .release = count_release,
                            .user = datum};
    for (unsigned axis = 0; axis < datum->rank; axis++)
        desc.shape.stride[axis] = datum->home.stride[axis] / (datum->last_word + 1);
    datum->has_release = true;
    return desc;
}

static void define_array(struct program *program, struct datum *datum, bool may_wrap)
{
    if (may_wrap && !one_in(program, 3))
        draw_home(program, datum);
    if (datum->memory.kind != MEMORY_PAGEABLE && !program->famine.is_on && one_in(program, 4))
        start_own_update(program, datum);
    narrate_datum(program, datum);

    berth_data_desc desc = describe_datum(program, datum);
    EXPECT_OK(INSIST(program, berth_data_define(program->rig->context, &desc, &datum->handle)));
}

struct datum *new_datum(struct program *program)
{
    unsigned index = program->data_count++;
    struct datum *datum = &program->data[index];
    snprintf(datum->name, sizeof datum->name, "d%u", index % MAX_DATA);
    datum->contents = &program->contents[index];
    datum->contents->is_blank = datum->write_back = true;
    return datum;
}

void step_define(struct program *program)
{
    if (program->data_count == MAX_DATA)
        return;
    struct datum *datum = new_datum(program);
    if (one_in(program, 10)) {
        narrate_datum(program, datum);
        EXPECT_OK(INSIST(program, berth_data_create_token(program->rig->context, &datum->handle)));
        return;
    }
    draw_extents(program, datum, 1 + draw(program, WORK_AXES));
    if (program->has_large_data && datum < program->data + LARGE_DATA)
        enlarge(program, datum);
    define_array(program, datum, true);
}

/* A datum of the same shape, or null if there are too many. */
struct datum *define_like(struct program *program, const struct datum *pattern, bool may_wrap)
{
    if (program->data_count == MAX_DATA || is_token(pattern) || pattern->last_word > 0)
        return NULL;
    struct datum *datum = new_datum(program);
    datum->rank = pattern->rank;
    memcpy(datum->extent, pattern->extent, sizeof datum->extent);
    define_array(program, datum, may_wrap);
    return datum;
}

void note_given_up(struct program *program, struct datum *datum)
{
    datum->handle = NULL;
    for (unsigned i = 0; i < program->tiling_count; i++)
        if (program->tilings[i].parent == datum)
            program->tilings[i].handle = NULL;
}

void destroy_datum(struct program *program, struct datum *datum)
{
    narrate(program, "destroy %s", datum->name);
    berth_data_destroy(datum->handle);
    note_given_up(program, datum);
}

void step_destroy(struct program *program)
{
    struct datum *datum = draw_whole(program);
    if (datum)
        destroy_datum(program, datum);
}

struct datum *draw_array(struct program *program)
{
    struct datum *datum = draw_datum(program);
    return datum && !is_token(datum) ? datum : NULL;
}

void step_discard(struct program *program)
{
    struct datum *datum = draw_array(program);
    if (datum && !datum->read_only)
        discard(program, datum);
}

void step_prefetch(struct program *program)
{
    struct datum *datum = draw_array(program);
    struct spot spot;
    struct access corner = {datum, BERTH_READ, .box = {WORK_AXES, .extent = {1, 1, 1}}};
    if (!datum || !is_written(&corner) || !draw_spot(program, datum, NULL, &spot) ||
        spot.kind == AT_AFFINE || spot.kind == AT_DEFERRED)
        return;
    corner.spot = spot;
    struct entry entry = entry_on(ENTRY_PREFETCH, NULL, &corner);
    perform_entry(program, &entry);
    if (!is_recording(program))
        tally_spot(program, PREFETCH_PLACES, &spot, datum);
}

static void keep(struct program *program, struct datum *datum)
{
    struct spot *spot = &datum->kept_at;
    if (!draw_spot(program, datum, NULL, spot))
        return;
    if (!berth_place_is_resolved(spot->place) || spot->kind == AT_REPLICATED) {
        void *address;
        EXPECT_STATUS(berth_data_keep(datum->handle, spot->place, &address), BERTH_ERROR_INVALID);
        return;
    }
    datum->kept_bytes = room_needed(spot, datum);
    if (program->kept_bytes + datum->kept_bytes > program->keep_room)
        return;
    narrate_spot(program, "keep", datum, spot);
    EXPECT_OK(INSIST(program, berth_data_keep(datum->handle, spot->place, &datum->kept_address)));
    EXPECT(datum->kept_address);
    program->kept_bytes += datum->kept_bytes;
    tally_spot(program, KEEP_PLACES, spot, datum);
}

void step_keep_or_let_go(struct program *program)
{
    struct datum *datum = draw_array(program);
    if (datum && datum->kept_address) {
        narrate_spot(program, "let go", datum, &datum->kept_at);
        EXPECT_OK(INSIST(program, berth_data_let_go(datum->handle, datum->kept_at.place)));
        datum->kept_address = NULL;
    } else if (datum) {
        keep(program, datum);
    }
}
