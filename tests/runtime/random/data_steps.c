/* Steps that make, move and give up data. */
#include "tests/runtime/random/program.h"

#include <stdio.h>
#include <string.h>

static void draw_extents(struct program *program, struct datum *datum)
{
    static const uint32_t longest[WORK_AXES] = {MAX_ELEMENTS, 22, 8};
    datum->rank = 1 + draw(program, WORK_AXES);
    for (unsigned axis = 0; axis < WORK_AXES; axis++)
        datum->extent[axis] = axis < datum->rank ? 1 + draw(program, longest[datum->rank - 1]) : 1;
}

/* Lays the datum out in new memory, often with padding before, between and after its rows. */
static void draw_home(struct program *program, struct datum *datum)
{
    bool padded = one_in(program, 2);
    uint32_t stride = padded && one_in(program, 4) ? 2 : 1;
    for (unsigned axis = 0; axis < WORK_AXES; axis++) {
        datum->home.extent[axis] = datum->extent[axis];
        datum->home.stride[axis] = stride;
        stride = stride * datum->extent[axis] + (padded ? draw(program, 4) : 0);
    }
    uint32_t lead = draw(program, 5);
    enum memory_kind kind = draw(program, MEMORY_KINDS);
    datum->memory = caller_allocate(program->rig, kind, draw_device(program), lead + stride + 1);
    datum->home.base = datum->memory.words + lead;
    EXPECT_AT_MOST(datum->memory.count, MAX_HOME_WORDS);
    home_fill(program, datum);

    datum->read_only = one_in(program, 8);
    datum->write_back = !one_in(program, 8);
}

/* Leaves a kernel of the caller's updating the memory, with the context ordered after it. */
static void start_own_update(struct program *program, struct datum *datum)
{
    struct action action = {draw_job(program), {{datum, .mode = BERTH_UPDATE}}, 1, NO_GROUP};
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

static void define_array(struct program *program, struct datum *datum)
{
    draw_extents(program, datum);
    if (!one_in(program, 3))
        draw_home(program, datum);
    if (datum->memory.kind != MEMORY_PAGEABLE && one_in(program, 4))
        start_own_update(program, datum);
    narrate_datum(program, datum);

    berth_data_desc desc = {.name = datum->name,
                            .shape = {.element_size = sizeof(uint32_t), .rank = datum->rank},
                            .memory = datum->home.base,
                            .read_only = datum->read_only ? BERTH_ON : BERTH_DEFAULT,
                            .write_back = datum->write_back ? BERTH_DEFAULT : BERTH_OFF,
                            .pin = one_in(program, 2) ? BERTH_ON : BERTH_DEFAULT,
                            .release = count_release,
                            .user = datum};
    for (unsigned axis = 0; axis < datum->rank; axis++) {
        desc.shape.extent[axis] = datum->extent[axis];
        desc.shape.stride[axis] = datum->home.stride[axis];
    }
    EXPECT_OK(berth_data_define(program->rig->context, &desc, &datum->handle));
}

void step_define(struct program *program)
{
    if (program->data_count == MAX_DATA)
        return;
    struct datum *datum = &program->data[program->data_count];
    snprintf(datum->name, sizeof datum->name, "d%u", program->data_count++ % MAX_DATA);
    datum->write_back = true;
    if (one_in(program, 10)) {
        narrate_datum(program, datum);
        EXPECT_OK(berth_data_create_token(program->rig->context, &datum->handle));
    } else {
        define_array(program, datum);
    }
}

void step_destroy(struct program *program)
{
    struct datum *datum = draw_datum(program);
    if (!datum)
        return;
    narrate(program, "destroy %s", datum->name);
    berth_data_destroy(datum->handle);
    datum->handle = NULL;
}

static struct datum *draw_array(struct program *program)
{
    struct datum *datum = draw_datum(program);
    return datum && !is_token(datum) ? datum : NULL;
}

void step_discard(struct program *program)
{
    struct datum *datum = draw_array(program);
    if (!datum || datum->read_only)
        return;
    narrate(program, "discard %s", datum->name);
    EXPECT_OK(berth_data_discard(datum->handle));
    memset(datum->written, 0, sizeof datum->written);
    datum->spoiled = false;
}

void step_prefetch(struct program *program)
{
    struct datum *datum = draw_array(program);
    if (!datum || !datum->written[0])
        return;
    berth_place place = draw_named_place(program);
    if (program->device_count > 0 && one_in(program, 4))
        place = berth_place_auto();
    narrate_place(program, "prefetch", datum, place);
    EXPECT_OK(berth_data_prefetch(datum->handle, place));
}

static void keep(struct program *program, struct datum *datum)
{
    berth_place place = draw_named_place(program);
    uint64_t bytes = place.kind == BERTH_PLACE_DEVICE ? datum_instance_bytes(datum) : 0;
    if (datum->spoiled || program->kept_bytes + bytes > program->keep_room)
        return;
    narrate_place(program, "keep", datum, place);
    EXPECT_OK(berth_data_keep(datum->handle, place, &datum->kept_address));
    EXPECT(datum->kept_address);
    datum->kept_at = place;
    program->kept_bytes += bytes;
}

void step_keep_or_let_go(struct program *program)
{
    struct datum *datum = draw_array(program);
    if (datum && datum->kept_address) {
        narrate_place(program, "let go", datum, datum->kept_at);
        EXPECT_OK(berth_data_let_go(datum->handle, datum->kept_at));
        datum->kept_address = NULL;
    } else if (datum) {
        keep(program, datum);
    }
}
