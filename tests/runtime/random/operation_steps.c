/* Steps that fill, copy and discard whole data. */
#include "tests/runtime/random/script.h"

#include <string.h>

enum {
    TRIES_FOR_A_TWIN = 8
};

/* Draws the group of a copy or a fill, and where it runs. */
void perform_operation(struct program *program, struct entry *entry, uint64_t room)
{
    entry->task.action.group = draw_group(program);
    if (room > program->task_room)
        entry->task.desc.on = berth_exec_host();
    else if (one_in(program, 2) || program->leaning.to_one_device)
        entry->task.desc.on = draw_runner(program, IN_DEVICE, draw_device_or_host(program)).exec;
    perform_entry(program, entry);
}

static struct access all_of(struct datum *datum, berth_mode mode)
{
    return (struct access){datum, mode, .spot.device = HOST};
}

void discard(struct program *program, struct datum *datum)
{
    struct access all = all_of(datum, BERTH_WRITE);
    struct entry entry = entry_on(ENTRY_DISCARD, NULL, &all);
    perform_entry(program, &entry);
}

/* Its elements must be of one word. */
void fill(struct program *program, struct datum *datum, uint32_t value)
{
    struct access all = all_of(datum, BERTH_WRITE);
    struct entry entry = entry_on(ENTRY_FILL, NULL, &all);
    entry.task.action.job.operand = value;
    perform_operation(program, &entry, room_needed(&all.spot, datum));
    tally_if(program, TRAIT_FILL, true);
}

void step_fill(struct program *program)
{
    struct datum *datum = draw_datum(program);
    if (datum && !is_token(datum) && !datum->read_only && datum->last_word == 0)
        fill(program, datum, draw(program, one_in(program, 4) ? 2 : UINT32_MAX));
}

static struct datum *draw_twin(struct program *program, struct datum *datum)
{
    for (int tries = 0; tries < TRIES_FOR_A_TWIN; tries++) {
        struct datum *other = draw_datum(program);
        if (other && other != datum && other->rank == datum->rank &&
            other->last_word == datum->last_word &&
            !memcmp(other->extent, datum->extent, sizeof datum->extent))
            return other;
    }
    return define_like(program, datum, !is_recording(program));
}

void step_copy(struct program *program)
{
    struct access from = all_of(draw_datum(program), BERTH_READ);
    if (!from.datum || is_token(from.datum) || !is_written(&from))
        return;
    struct access to = all_of(draw_twin(program, from.datum), BERTH_WRITE);
    if (!to.datum || to.datum->read_only || mixes_views(&to, &from))
        return;
    struct entry entry = entry_on(ENTRY_COPY, &from, &to);
    perform_operation(program, &entry,
                      room_needed(&to.spot, to.datum) + room_needed(&from.spot, from.datum));
    tally_if(program, TRAIT_WHOLE_COPY, true);
}
