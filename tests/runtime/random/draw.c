#include "support/random.h"
#include "tests/runtime/random/program.h"

uint32_t draw(struct program *program, uint32_t bound)
{
    return (uint32_t)random_below(&program->random, bound);
}

bool one_in(struct program *program, uint32_t odds)
{
    return draw(program, odds) == 0;
}

/* Whether the next choice should be one that a graph can hold. */
bool keeps_to_graphs(struct program *program)
{
    return program->leaning.degree == TO_GRAPHS ||
           (program->leaning.degree == MOSTLY_TO_GRAPHS && !one_in(program, 5));
}

bool has_digests_left(const struct program *program)
{
    return program->digest_count + MOST_DIGESTS_IN_A_STEP < MAX_DIGESTS;
}

unsigned draw_group(struct program *program)
{
    unsigned group = one_in(program, 3) ? draw(program, GROUPS) : NO_GROUP;
    if (keeps_to_graphs(program))
        group = program->leaning.group;
    return group == 0 && program->leaning.to_gate ? NO_GROUP : group;
}

int draw_device(struct program *program)
{
    if (program->device_count == 0)
        return HOST;
    if (program->leaning.to_one_device)
        return program->leaning.device;
    return program->devices[draw(program, program->device_count)];
}

int draw_device_or_host(struct program *program)
{
    return one_in(program, 4) && !keeps_to_graphs(program) ? HOST : draw_device(program);
}

uint32_t draw_node(struct program *program)
{
    berth_device_info info = {0};
    if (program->device_count > 0)
        EXPECT_OK(berth_device_query(program->rig->machine, draw_device(program), &info));
    return info.numa_node > 0 ? (uint32_t)info.numa_node : 0;
}

/* A stream in a GPU's primary context belongs to its first part. The others need the machine's. */
static berth_stream new_stream(struct rig *rig, int device, uint32_t index)
{
    if (device % rig->split == 0)
        return caller_stream(rig, device);
    berth_exec streams, stream;
    EXPECT_OK(berth_exec_split(rig->machine, berth_exec_device(device), BERTH_SCOPE_STREAM,
                               STREAMS_PER_DEVICE, &streams));
    EXPECT_OK(berth_grid_member(streams, index, &stream));
    return stream.detail;
}

berth_stream draw_stream(struct program *program, int device)
{
    uint32_t index = draw(program, STREAMS_PER_DEVICE);
    berth_stream *stream = &program->streams[device][index];
    if (!*stream)
        *stream = new_stream(program->rig, device, index);
    return *stream;
}

/* A datum that is not a tile. */
struct datum *draw_whole(struct program *program)
{
    struct datum *live[MAX_DATA];
    unsigned count = 0;
    /* Any other value would keep a loop going to its limit. */
    const struct datum *spared = program->counter && !one_in(program, 6) ? program->counter : NULL;
    for (unsigned i = 0; i < program->data_count; i++)
        if (program->data[i].handle && &program->data[i] != spared)
            live[count++] = &program->data[i];
    if (program->has_large_data && count > LARGE_DATA && one_in(program, 2))
        count = LARGE_DATA;
    return count > 0 ? live[draw(program, count)] : NULL;
}

/* Null if the datum has none. */
struct tiling *draw_tiling(struct program *program, const struct datum *parent)
{
    struct tiling *live[MAX_TILINGS];
    unsigned count = 0;
    for (unsigned i = 0; i < program->tiling_count; i++)
        if (program->tilings[i].handle && program->tilings[i].parent == parent)
            live[count++] = &program->tilings[i];
    return count > 0 ? live[draw(program, count)] : NULL;
}

struct datum *draw_datum(struct program *program)
{
    struct datum *whole = draw_whole(program);
    struct tiling *tiling = draw_tiling(program, whole);
    return tiling && !one_in(program, 4) ? &tiling->tiles[draw(program, tiling->count)] : whole;
}

void draw_extents(struct program *program, struct datum *datum, unsigned rank)
{
    static const uint32_t longest[WORK_AXES] = {MAX_ELEMENTS, 22, 8};
    uint32_t most = program->repeats == UNBROKEN_REPEATS ? 2
                    : program->repeats                   ? 5
                                                         : longest[rank - 1];
    datum->rank = rank;
    for (unsigned axis = 0; axis < WORK_AXES; axis++)
        datum->extent[axis] = axis < rank ? 1 + draw(program, most) : 1;
}

uint32_t *new_digests(struct program *program, uint32_t members)
{
    program->digest_count += members;
    EXPECT_AT_MOST(program->digest_count, MAX_DIGESTS);
    return program->seen_digests.words + program->digest_count - members;
}

struct job draw_job(struct program *program, uint32_t members)
{
    struct job job = {OPERATION_MIX, .operand = draw(program, UINT32_MAX),
                      .digest = new_digests(program, members), .recurs = program->open != NULL};
    if (one_in(program, program->runs_ahead ? 2 : 6))
        job.seconds = 1e-6 * draw(program, program->leaning.to_brevity ? 15 : 200);
    return job;
}

berth_mode draw_mode(struct program *program, const struct access *access)
{
    static const berth_mode modes[] = {BERTH_READ, BERTH_READ, BERTH_UPDATE, BERTH_UPDATE,
                                       BERTH_WRITE};
    if (access->datum->read_only)
        return BERTH_READ;
    berth_mode mode = is_written(access) ? modes[draw(program, COUNT_OF(modes))] : BERTH_WRITE;
    bool may_commute = program->has_folds && !program->leaning.to_brevity;
    return mode == BERTH_UPDATE && may_commute && one_in(program, 3) ? BERTH_COMMUTE : mode;
}

berth_box draw_box(struct program *program, const struct datum *datum)
{
    berth_box box = {0};
    if (is_token(datum) || !one_in(program, program->runs_ahead ? 8 : 3))
        return box;
    box.rank = 1 + draw(program, datum->rank);
    for (unsigned axis = 0; axis < box.rank; axis++) {
        uint32_t origin = one_in(program, 3) ? 0 : draw(program, datum->extent[axis]);
        uint32_t rest = datum->extent[axis] - origin;
        box.origin[axis] = origin;
        box.extent[axis] = one_in(program, 3) ? rest : 1 + draw(program, rest);
    }
    return box;
}
