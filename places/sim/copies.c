/* Copies and prefetches. */
#include "places/sim/copies.h"

#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/channels.h"
#include "places/sim/contexts.h"
#include "places/sim/legs.h"
#include "places/sim/streams.h"

/* One end of a copy. */
struct side {
    struct access access;
    const struct block *block; /* null for pageable memory */
};

static struct side side_at(const struct sim *sim, const char *call, const char *base,
                           const struct copy *copy, bool writes)
{
    struct footprint bytes = footprint_linear(base, copy->width);
    footprint_add_axis(&bytes, copy->rows, writes ? copy->to_pitch : copy->from_pitch);
    if (copy->more_slices > 0)
        footprint_add_axis(&bytes, copy->more_slices + 1,
                           writes ? copy->to_slice : copy->from_slice);
    struct access access = sim_access(call, &bytes, writes);
    access.by_copy = true;
    access.unmapped = copy->between_contexts;
    return (struct side){access, sim_block_at(sim, (uintptr_t)base)};
}

/* Crossing a registration's edge is refused, but is no finding: a caller cannot always know. */
static bool is_sound(struct sim *sim, const struct side *from, const struct side *to)
{
    if (sim_crosses_registration(sim, &from->access.range) ||
        sim_crosses_registration(sim, &to->access.range))
        return false;
    if (!sim_can_access(sim, &from->access, true) || !sim_can_access(sim, &to->access, true))
        return false;
    if (!from->access.bytes.base || !to->access.bytes.base)
        return REFUSE(sim, false, "bad copy: %s with a null address", to->access.name);
    if (footprints_overlap(&from->access.bytes, &to->access.bytes))
        return REFUSE(sim, false, "bad copy: %s, which overlap its source",
                      sim_describe(&to->access).text);
    return true;
}

/* CUDA promises only that a pageable source has been read when the call returns. So this blocks,
 * but the host does not get to see that the data has landed. */
static CUresult upload_pageable(struct sim *sim, struct access *source, struct point end)
{
    source->end = (struct point){0};
    source->owner = source;
    sim_host_accesses(sim, source);
    sim_wait_for(sim, end);
    sim_host_done(sim, source);
    return sim_sticky_error(end.stream->device);
}

CUresult sim_copy_job(struct sim *sim, const char *call, const struct copy *copy, struct site site,
                      struct sim_job **job)
{
    struct side from = side_at(sim, call, copy->from, copy, false);
    struct side to = side_at(sim, call, copy->to, copy, true);
    from.access.device = to.access.device = site.device;
    from.access.pageable = !from.block;
    to.access.pageable = !to.block;
    if (!is_sound(sim, &from, &to))
        return CUDA_ERROR_INVALID_VALUE;
    *job = sim_job_create(CU_GRAPH_NODE_TYPE_MEMCPY, site, 2);
    if (!*job)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*job)->operation = sim_single_leg(sim, site.device, copy);
    sim_job_touches(*job, &from.access);
    sim_job_touches(*job, &to.access);
    return CUDA_SUCCESS;
}

static CUresult enqueue_slice(struct sim *sim, const char *call, struct copy copy,
                              struct stream *stream)
{
    struct side from = side_at(sim, call, copy.from, &copy, false);
    struct side to = side_at(sim, call, copy.to, &copy, true);
    from.access.end.stream = to.access.end.stream = stream;
    if (!is_sound(sim, &from, &to))
        return CUDA_ERROR_INVALID_VALUE;

    CU_TRY(sim_enqueue_legs(sim, stream, &copy));
    struct point end = from.access.end = to.access.end = sim_stream_end(stream);
    sim_stream_accesses(sim, &to.access);
    if (!from.block && !sim_on_host(to.block))
        return upload_pageable(sim, &from.access, end);
    sim_stream_accesses(sim, &from.access);
    if (!to.block || (sim_on_host(from.block) && sim_on_host(to.block)))
        return sim_synchronize(sim, end, &stream->clock);
    sim_wait_for_room(sim, stream);
    return CUDA_SUCCESS;
}

CUresult sim_enqueue_copy(struct sim *sim, const char *call, struct copy copy, CUstream handle)
{
    struct stream *stream;
    CU_TRY(sim_use_current_stream(sim, call, handle, &stream));
    if (copy.between_contexts)
        CU_TRY(sim_refuse_capture(stream));
    if (copy.width == 0 || copy.rows == 0)
        return CUDA_SUCCESS;
    if (stream->capture) {
        struct sim_job *job;
        CU_TRY(sim_copy_job(sim, call, &copy, sim_site_of(stream), &job));
        return sim_capture_job(sim, call, stream, job);
    }
    struct copy slice = copy;
    slice.more_slices = 0;
    for (size_t z = 0; z < copy.more_slices; z++) {
        CU_TRY(enqueue_slice(sim, call, slice, stream));
        CU_TRY(sim_use_current_stream(sim, call, handle, &stream));
        slice.to += copy.to_slice;
        slice.from += copy.from_slice;
    }
    return enqueue_slice(sim, call, slice, stream);
}

static CUresult copy_linear(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    ENTER(CALL_ENQUEUE, COST_COPY);
    struct copy copy = {.to = (char *)to, .from = (const char *)from, .width = bytes, .rows = 1};
    return sim_enqueue_copy(sim, "cuMemcpyAsync", copy, stream);
}

CUresult sim_check_holder(struct sim *sim, const char *call, const char *address, CUcontext context)
{
    struct sim_device *device;
    CU_TRY(sim_find_context(sim, call, context, &device));
    const struct block *block = sim_block_at(sim, (uintptr_t)address);
    if (sim_on_device(block) &&
        (sim_has_context(block) ? block->device != device
                                : block->device->ordinal != device->ordinal))
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "wrong context: %s of %p, with a context that does not hold it", call,
                      (const void *)address);
    return CUDA_SUCCESS;
}

bool sim_may_be(const struct sim *sim, CUmemorytype type, uintptr_t address)
{
    if (type == CU_MEMORYTYPE_DEVICE)
        return sim_block_at(sim, address);
    return type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_UNIFIED;
}

static CUresult copy_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                          CUcontext from_context, size_t bytes, CUstream stream)
{
    ENTER(CALL_ENQUEUE, COST_COPY);
    static const char call[] = "cuMemcpyPeerAsync";
    struct copy copy = {.to = (char *)to,
                        .from = (const char *)from,
                        .width = bytes,
                        .rows = 1,
                        .between_contexts = true};
    if (!sim_may_be(sim, CU_MEMORYTYPE_DEVICE, to) || !sim_may_be(sim, CU_MEMORYTYPE_DEVICE, from))
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(sim_check_holder(sim, call, copy.to, to_context));
    CU_TRY(sim_check_holder(sim, call, copy.from, from_context));
    return sim_enqueue_copy(sim, call, copy, stream);
}

static char *address_of(CUmemorytype type, const void *host, CUdeviceptr device, size_t offset)
{
    return (char *)((type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device) + offset);
}

static CUresult copy_2d(const CUDA_MEMCPY2D *box, CUstream stream)
{
    ENTER(CALL_ENQUEUE, COST_COPY);
    if (!sim_may_be(sim, box->srcMemoryType, box->srcDevice) ||
        !sim_may_be(sim, box->dstMemoryType, box->dstDevice) ||
        !sim_fits_pitch(box->srcPitch, box->srcXInBytes, box->WidthInBytes) ||
        !sim_fits_pitch(box->dstPitch, box->dstXInBytes, box->WidthInBytes))
        return CUDA_ERROR_INVALID_VALUE;
    struct copy copy = {
        .to = address_of(box->dstMemoryType, box->dstHost, box->dstDevice,
                         box->dstY * box->dstPitch + box->dstXInBytes),
        .from = address_of(box->srcMemoryType, box->srcHost, box->srcDevice,
                           box->srcY * box->srcPitch + box->srcXInBytes),
        .width = box->WidthInBytes,
        .rows = box->Height,
        .to_pitch = box->dstPitch,
        .from_pitch = box->srcPitch,
    };
    return sim_enqueue_copy(sim, "cuMemcpy2DAsync", copy, stream);
}

/* A hint, so it races with nothing. It takes time if the block was last sent somewhere else. */
static CUresult prefetch(CUdeviceptr address, size_t bytes, CUmemLocation target, unsigned flags,
                         CUstream handle)
{
    ENTER(CALL_ENQUEUE, COST_COPY);
    struct stream *stream;
    CU_TRY(sim_use_current_stream(sim, "cuMemPrefetchAsync", handle, &stream));
    CU_TRY(sim_refuse_capture(stream));
    CU_TRY(sim_valid_target(sim, target));
    int to = target.type == CU_MEM_LOCATION_TYPE_DEVICE ? target.id : SIM_HOST;
    struct footprint range = footprint_linear((const void *)address, bytes);
    struct access access = sim_access("cuMemPrefetchAsync", &range, false);
    access.end.stream = stream;
    struct block *block = sim_block_at(sim, address);
    if (flags != 0 || bytes == 0 || !block || block->kind != BLOCK_MANAGED ||
        !sim_can_access(sim, &access, false))
        return CUDA_ERROR_INVALID_VALUE;
    if (block->resident == to)
        return CUDA_SUCCESS;

    bool direct = to == SIM_HOST || sim_model_has_peer(&sim->model, to, block->resident);
    struct operation *operation = sim_operation_create((struct operation){
        .kind = OPERATION_COPY,
        .work = (double)bytes,
        .route = sim_route(sim, direct ? block->resident : SIM_HOST, to, false),
        .copy = {.rows = 0},
    });
    if (!operation)
        return CUDA_ERROR_OUT_OF_MEMORY;
    block->resident = to;
    sim_enqueue(sim, stream, operation);
    return CUDA_SUCCESS;
}

void sim_install_copies(struct driver *driver)
{
    driver->MemcpyAsync = copy_linear;
    driver->Memcpy2DAsync = copy_2d;
    driver->MemcpyPeerAsync = copy_peer;
    driver->MemPrefetchAsync = prefetch;
}
