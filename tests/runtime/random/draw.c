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

int draw_device(struct program *program)
{
    if (program->device_count == 0)
        return HOST;
    return program->devices[draw(program, program->device_count)];
}

berth_stream draw_stream(struct program *program, int device)
{
    berth_stream *stream = &program->streams[device][draw(program, STREAMS_PER_DEVICE)];
    if (!*stream)
        *stream = caller_stream(program->rig, device);
    return *stream;
}

struct datum *draw_datum(struct program *program)
{
    struct datum *live[MAX_DATA];
    unsigned count = 0;
    for (unsigned i = 0; i < program->data_count; i++)
        if (program->data[i].handle)
            live[count++] = &program->data[i];
    return count > 0 ? live[draw(program, count)] : NULL;
}

struct job draw_job(struct program *program)
{
    EXPECT(program->digest_count < MAX_DIGESTS);
    struct job job = {OPERATION_MIX, .operand = draw(program, UINT32_MAX)};
    job.digest = program->seen_digests.words + program->digest_count++;
    if (one_in(program, 6))
        job.seconds = 1e-6 * draw(program, 200);
    return job;
}

berth_place draw_named_place(struct program *program)
{
    if (program->device_count > 0 && one_in(program, 2))
        return berth_place_device(draw_device(program));
    return one_in(program, 2) ? berth_place_host() : berth_place_managed();
}

/* A place that work on the device, or on the host, can reach. */
berth_place draw_place_for(struct program *program, int device)
{
    switch (draw(program, 10)) {
    case 0:
        return berth_place_host();
    case 1:
        return berth_place_managed();
    case 2:
        return device == HOST ? berth_place_host() : berth_place_auto();
    case 3:
        if (device != HOST)
            return berth_place_device(program->peers ? draw_device(program) : device);
        return berth_place_affine();
    default:
        return berth_place_affine();
    }
}

berth_mode draw_mode(struct program *program, const struct access *access)
{
    static const berth_mode modes[] = {BERTH_READ, BERTH_READ, BERTH_UPDATE, BERTH_UPDATE,
                                       BERTH_WRITE};
    if (access->datum->read_only)
        return BERTH_READ;
    return is_written(access) ? modes[draw(program, COUNT_OF(modes))] : BERTH_WRITE;
}

berth_box draw_box(struct program *program, const struct datum *datum)
{
    berth_box box = {0};
    if (program->has_failures || is_token(datum) || !one_in(program, 3))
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
