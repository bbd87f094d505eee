/* Wrapped memory, which the program fills, compares with the serial run, and takes back. */
#include "tests/runtime/random/program.h"

#include <stdlib.h>
#include <string.h>

enum {
    PADDING = 0x70,
    SCRIBBLE = 0x73
};

/* Room for a copy of the wrapped memory, with every byte set. */
static uint32_t *new_copy(const struct datum *datum, int byte)
{
    uint32_t *copy = malloc(datum->memory.count * sizeof *copy);
    EXPECT(copy);
    return memset(copy, byte, datum->memory.count * sizeof *copy);
}

static bool is_all(const struct datum *datum, const uint32_t *copy, int byte)
{
    const unsigned char *bytes = (const unsigned char *)copy;
    return bytes[0] == byte && !memcmp(bytes, bytes + 1, datum->memory.count * sizeof *copy - 1);
}

/* The datum's elements within a copy of its wrapped memory. */
static struct view home_within(const struct datum *datum, uint32_t *copy)
{
    struct view view = datum->home;
    view.base = copy + (datum->home.base - datum->memory.words);
    return view;
}

void home_fill(struct program *program, struct datum *datum)
{
    uint32_t *copy = new_copy(datum, PADDING);
    struct view home = home_within(datum, copy);
    for (uint32_t i = 0; i < view_size(&home); i++) {
        uint32_t *element = view_at(&home, i);
        element[0] = element[datum->last_word] = draw(program, UINT32_MAX);
        datum->contents->values[i] = element[0];
    }
    note_written(&(struct access){.datum = datum}, 0);
    caller_store(program->rig, datum->memory, copy);
    free(copy);
}

void synchronize_own_streams(struct program *program)
{
    for (int device = 0; device < RIG_MAX_DEVICES; device++)
        for (int i = 0; i < STREAMS_PER_DEVICE; i++)
            if (program->streams[device][i])
                caller_synchronize(program->rig, program->streams[device][i]);
}

/* Waits for the program's own work on the wrapped memory. */
void home_settle(struct program *program, struct datum *datum)
{
    if (datum->in_own_streams)
        synchronize_own_streams(program);
    datum->in_own_streams = false;
}

/* Expects the model's values, where the contract promises them, and untouched padding. */
static void home_compare(struct program *program, struct datum *datum)
{
    uint32_t *copy = new_copy(datum, 0);
    home_settle(program, datum);
    caller_load(program->rig, datum->memory, copy);
    struct view home = home_within(datum, copy);
    bool promised = datum->read_only || (datum->write_back && !datum_taints(datum));
    const struct contents *contents = datum->contents;
    for (uint32_t i = 0; i < view_size(&home); i++) {
        uint32_t *element = view_at(&home, i);
        uint32_t seen = element[0] == contents->values[i] ? element[datum->last_word] : element[0];
        if (promised && contents->written[i] && seen != contents->values[i])
            FAIL_TEST("step %u: element %u of %s is %#x at home, but %#x in a serial run",
                      program->step, i, datum->name, seen, contents->values[i]);
        memset(element, PADDING, (datum->last_word + 1) * sizeof *element);
    }
    if (!is_all(datum, copy, PADDING))
        FAIL_TEST("step %u: the padding of %s was written", program->step, datum->name);
    free(copy);
}

void home_check(struct program *program, struct datum *datum)
{
    if (datum->memory.words && datum->write_back)
        home_compare(program, datum);
}

/* Overwrites memory that is the caller's again. Any later use by Berth then shows. */
void home_take_back(struct program *program, struct datum *datum)
{
    if (!datum->memory.words)
        return;
    uint32_t *copy = new_copy(datum, SCRIBBLE);
    if (datum->handed_back) {
        caller_load(program->rig, datum->memory, copy);
        if (!is_all(datum, copy, SCRIBBLE))
            FAIL_TEST("%s was written after it was handed back", datum->name);
    } else {
        home_compare(program, datum);
        caller_store(program->rig, datum->memory, copy);
        datum->handed_back = true;
    }
    free(copy);
}
