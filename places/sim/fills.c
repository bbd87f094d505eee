/* The memsets. Each is a copy with a word in place of a source. */
#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/legs.h"
#include "places/sim/streams.h"

#include <string.h>

static CUresult capture_fill(struct sim *sim, struct stream *stream, const struct copy *fill,
                             const struct access *access)
{
    struct sim_job *job = sim_job_create(CU_GRAPH_NODE_TYPE_MEMSET, sim_site_of(stream), 1);
    if (job) {
        job->operation = sim_single_leg(sim, stream->device, fill);
        sim_job_touches(job, access);
    }
    return sim_capture_job(sim, access->name, stream, job);
}

static CUresult enqueue_fill(struct sim *sim, struct stream *stream, const char *call,
                             struct copy fill)
{
    struct footprint bytes = footprint_linear(fill.to, fill.width);
    footprint_add_axis(&bytes, fill.rows, fill.to_pitch);
    struct access access = sim_access(call, &bytes, true);
    if (stream->capture)
        access.device = stream->device;
    else
        access.end.stream = stream;
    access.by_copy = true;
    if (sim_crosses_registration(sim, &access.range) || !sim_can_access(sim, &access, false))
        return CUDA_ERROR_INVALID_VALUE;
    const struct block *last = sim_block_at(sim, access.range.end - 1);
    if (last && last->kind == BLOCK_MAPPED_HOST && access.range.begin < last->range.begin)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE, "bad fill: %s at %p runs into a host mapping",
                      call, (void *)fill.to);

    if (stream->capture)
        return capture_fill(sim, stream, &fill, &access);
    CU_TRY(sim_enqueue_legs(sim, stream, &fill));
    access.end = sim_stream_end(stream);
    sim_stream_accesses(sim, &access);
    sim_wait_for_room(sim, stream);
    return CUDA_SUCCESS;
}

static CUresult set(const char *call, struct copy fill, const void *word, CUstream handle)
{
    ENTER(CALL_ENQUEUE, COST_COPY);
    struct stream *stream;
    CU_TRY(sim_use_current_stream(sim, call, handle, &stream));
    if (fill.width == 0 || fill.rows == 0)
        return CUDA_SUCCESS;
    if (((uintptr_t)fill.to | fill.to_pitch) % fill.word_bytes || fill.to_pitch < fill.width)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE, "bad fill: %s at %p with a pitch of %zu", call,
                      (void *)fill.to, fill.to_pitch);
    memcpy(fill.word, word, fill.word_bytes);
    return enqueue_fill(sim, stream, call, fill);
}

static struct copy rows_of(CUdeviceptr to, size_t pitch, size_t word_bytes, size_t words,
                           size_t rows)
{
    return (struct copy){.to = (char *)to,
                         .width = words * word_bytes,
                         .rows = rows,
                         .to_pitch = pitch,
                         .word_bytes = word_bytes};
}

#define DEFINE_MEMSETS(bits, type)                                                       \
    static CUresult set_##bits(CUdeviceptr to, type word, size_t count, CUstream stream) \
    {                                                                                    \
        struct copy fill = rows_of(to, count * sizeof word, sizeof word, count, 1);      \
        return set("cuMemsetD" #bits "Async", fill, &word, stream);                      \
    }                                                                                    \
    static CUresult set_2d_##bits(CUdeviceptr to, size_t pitch, type word, size_t width, \
                                  size_t height, CUstream stream)                        \
    {                                                                                    \
        struct copy fill = rows_of(to, pitch, sizeof word, width, height);               \
        return set("cuMemsetD2D" #bits "Async", fill, &word, stream);                    \
    }

DEFINE_MEMSETS(8, unsigned char)
DEFINE_MEMSETS(16, unsigned short)
DEFINE_MEMSETS(32, unsigned)

void sim_install_fills(struct driver *driver)
{
    driver->MemsetD8Async = set_8;
    driver->MemsetD16Async = set_16;
    driver->MemsetD32Async = set_32;
    driver->MemsetD2D8Async = set_2d_8;
    driver->MemsetD2D16Async = set_2d_16;
    driver->MemsetD2D32Async = set_2d_32;
}
