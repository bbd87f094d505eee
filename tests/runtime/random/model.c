#include "tests/runtime/random/program.h"

#include <string.h>

enum {
    PADDING = 0x70616464,
    SCRIBBLE = 0x73637262,
    INSTANCE_GRAIN = 256
};

bool is_token(const struct datum *datum)
{
    return datum->extent[0] == 0;
}

uint64_t instance_bytes(uint64_t bytes)
{
    return (bytes + INSTANCE_GRAIN - 1) / INSTANCE_GRAIN * INSTANCE_GRAIN;
}

uint64_t datum_instance_bytes(const struct datum *datum)
{
    return instance_bytes(sizeof(uint32_t) * datum->extent[0] * datum->extent[1] *
                          datum->extent[2]);
}

/* The access's box within a packed array of the datum's shape. */
struct view packed_view(const struct access *access, uint32_t *elements)
{
    struct view view = {.base = elements};
    uint32_t stride = 1;
    for (unsigned axis = 0; axis < WORK_AXES; axis++) {
        uint32_t whole = access->datum->extent[axis];
        view.base += access->box.origin[axis] * stride;
        view.extent[axis] = axis < access->box.rank ? (uint32_t)access->box.extent[axis] : whole;
        view.stride[axis] = stride;
        stride *= whole;
    }
    return view;
}

bool is_written(const struct access *access)
{
    struct view written = packed_view(access, access->datum->written);
    for (uint32_t i = 0; i < view_size(&written); i++)
        if (!*view_at(&written, i))
            return false;
    return true;
}

bool reads_spoiled_data(const struct action *action)
{
    for (unsigned i = 0; i < action->access_count; i++)
        if (action->accesses[i].mode & BERTH_READ && action->accesses[i].datum->spoiled)
            return true;
    return false;
}

static void model_write(const struct access *access, bool spoiled)
{
    struct view written = packed_view(access, access->datum->written);
    for (uint32_t i = 0; i < view_size(&written); i++)
        *view_at(&written, i) = true;
    access->datum->spoiled = spoiled;
}

void model_do(struct program *program, const struct action *action)
{
    bool skipped = reads_spoiled_data(action);
    bool fails = action->job.outcome != BERTH_OK || action->job.word != 0;
    if (skipped || fails)
        program->group_has_trouble[action->group] = program->context_may_report = true;
    if (fails && !skipped)
        program->failure_unreported[action->group] = true;

    struct digest *digest = &program->digests[action->job.digest - program->seen_digests.words];
    *digest = (struct digest){.step = program->step, .known = !skipped};

    struct work work = {.job = action->job};
    work.job.digest = &digest->value;
    for (unsigned i = 0; i < action->access_count; i++) {
        const struct access *access = &action->accesses[i];
        work.job.modes[i] = (uint8_t)access->mode;
        work.views[i] = packed_view(access, access->datum->values);
        if (access->mode & BERTH_WRITE)
            model_write(access, skipped || fails);
    }
    work_mix(&work, (struct lane){0, 1});
}

/* The datum's elements within a copy of its wrapped memory. */
static struct view home_within(const struct datum *datum, uint32_t *copy)
{
    struct view view = datum->home;
    view.base = copy + (datum->home.base - datum->memory.words);
    return view;
}

static void fill(uint32_t *words, uint64_t count, uint32_t value)
{
    for (uint64_t i = 0; i < count; i++)
        words[i] = value;
}

void home_fill(struct program *program, struct datum *datum)
{
    uint32_t copy[MAX_HOME_WORDS];
    fill(copy, datum->memory.count, PADDING);
    struct view home = home_within(datum, copy);
    for (uint32_t i = 0; i < view_size(&home); i++) {
        *view_at(&home, i) = datum->values[i] = draw(program, UINT32_MAX);
        datum->written[i] = true;
    }
    caller_store(program->rig, datum->memory, copy);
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
    uint32_t copy[MAX_HOME_WORDS];
    home_settle(program, datum);
    caller_load(program->rig, datum->memory, copy);
    struct view home = home_within(datum, copy);
    bool promised = datum->read_only || (datum->write_back && !datum->spoiled);
    for (uint32_t i = 0; i < view_size(&home); i++) {
        uint32_t *element = view_at(&home, i);
        if (promised && datum->written[i] && *element != datum->values[i])
            FAIL_TEST("step %u: element %u of %s is %#x at home, but %#x in a serial run",
                      program->step, i, datum->name, *element, datum->values[i]);
        *element = PADDING;
    }
    for (unsigned i = 0; i < datum->memory.count; i++)
        if (copy[i] != PADDING)
            FAIL_TEST("step %u: word %u of %s is padding, but was written", program->step, i,
                      datum->name);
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
    uint32_t scribble[MAX_HOME_WORDS];
    fill(scribble, datum->memory.count, SCRIBBLE);
    if (datum->handed_back) {
        uint32_t copy[MAX_HOME_WORDS];
        caller_load(program->rig, datum->memory, copy);
        if (memcmp(copy, scribble, datum->memory.count * sizeof *copy) != 0)
            FAIL_TEST("%s was written after it was handed back", datum->name);
        return;
    }
    home_compare(program, datum);
    caller_store(program->rig, datum->memory, scribble);
    datum->handed_back = true;
}

/* Everything must have finished. */
void digests_check(struct program *program)
{
    for (unsigned i = 0; i < program->digest_count; i++) {
        const struct digest *digest = &program->digests[i];
        uint32_t seen = program->seen_digests.words[i];
        if (digest->known && seen != digest->value)
            FAIL_TEST("the work of step %u %s", digest->step,
                      seen == 0 ? "never ran" : "read other values than in a serial run");
    }
}
