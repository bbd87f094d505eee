#include "places/sim/contexts.h"

#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/timeline.h"
#include "support/bits.h"

#include <stdlib.h>

struct context_frame {
    uint64_t thread;
    CUcontext handle; /* of the device, or of a green context on it */
    struct sim_device *device;
    struct link link;
};

static struct context_frame *top_frame(const struct sim *sim)
{
    uint64_t thread = sim_thread();
    struct context_frame *top = NULL;
    LIST_EACH(frame, &sim->frames, struct context_frame, link)
        if (frame->thread == thread)
            top = frame;
    return top;
}

CUresult sim_valid_target(const struct sim *sim, CUmemLocation target)
{
    if (target.type == CU_MEM_LOCATION_TYPE_DEVICE)
        return sim_valid_device(sim, target.id);
    bool exists = target.type == CU_MEM_LOCATION_TYPE_HOST_NUMA
                      ? sim_model_has_node(&sim->model, target.id)
                      : target.type == CU_MEM_LOCATION_TYPE_HOST ||
                            target.type == CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT;
    return exists ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

struct sim_device *sim_current(const struct sim *sim)
{
    const struct context_frame *frame = top_frame(sim);
    return frame ? frame->device : NULL;
}

struct sim_green *sim_green_at(const struct sim *sim, CUcontext context)
{
    QUEUE_EACH(each, &sim->greens, struct sim_green, node)
        if ((CUcontext)each == context && !each->destroyed)
            return each;
    return NULL;
}

struct sim_green *sim_current_green(const struct sim *sim)
{
    const struct context_frame *frame = top_frame(sim);
    return frame ? sim_green_at(sim, frame->handle) : NULL;
}

static struct sim_device *context_at(struct sim *sim, CUcontext context)
{
    for (struct sim_device *each = sim->devices; each < sim->devices + sim->model.devices; each++)
        if ((CUcontext)each == context)
            return each;
    QUEUE_EACH(each, &sim->created, struct sim_device, node)
        if ((CUcontext)each == context)
            return each;
    const struct sim_green *green = sim_green_at(sim, context);
    return green ? green->device : NULL;
}

CUresult sim_find_context(struct sim *sim, const char *call, CUcontext context,
                          struct sim_device **device)
{
    struct sim_device *found = context_at(sim, context);
    if (!found)
        return REFUSE(sim, context ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_INVALID_VALUE,
                      "stale handle: %s with %p, which is no context of this machine", call,
                      (void *)context);
    if (found->retains == 0)
        return REFUSE(sim, CUDA_ERROR_CONTEXT_IS_DESTROYED,
                      "stale handle: %s with the released context of device %d", call,
                      found->ordinal);
    *device = found;
    return CUDA_SUCCESS;
}

CUresult sim_need_context(struct sim *sim, const char *call, struct sim_device **device)
{
    const struct context_frame *frame = top_frame(sim);
    if (!frame)
        return REFUSE(sim, CUDA_ERROR_INVALID_CONTEXT, "wrong context: %s with none current", call);
    return sim_find_context(sim, call, frame->handle, device);
}

CUresult sim_need_healthy_context(struct sim *sim, const char *call, struct sim_device **device)
{
    CU_TRY(sim_need_context(sim, call, device));
    return sim_sticky_error(*device);
}

/* Reports what lives in a device's context or, for no device, anywhere. */
static void report_leaks(struct sim *sim, const struct sim_device *device, const char *when)
{
    sim_report_leaked_blocks(sim, device, when);
    for (uint32_t i = 0; i < sim->stream_handles.count; i++) {
        const struct stream *stream = sim->stream_handles.slots[i].object;
        if (stream && (!device || stream->device == device))
            sim_report(sim, "leak: a stream of device %d %s", stream->device->ordinal, when);
    }
    for (uint32_t i = 0; i < sim->event_handles.count; i++) {
        const struct event *event = sim->event_handles.slots[i].object;
        if (event && (!device || event->device == device))
            sim_report(sim, "leak: an event of device %d %s", event->device->ordinal, when);
    }
    for (uint32_t i = 0; !device && i < sim->pool_handles.count; i++) {
        const struct sim_pool *pool = sim->pool_handles.slots[i].object;
        if (pool)
            sim_report(sim, "leak: a pool of device %d %s", pool->device->ordinal, when);
    }
}

void sim_contexts_close(struct sim *sim)
{
    report_leaks(sim, NULL, "outlived the machine");
    QUEUE_EACH(each, &sim->greens, struct sim_green, node)
        if (!each->destroyed)
            sim_report(sim, "leak: a green context of device %d", each->device->ordinal);
    for (int ordinal = 0; ordinal < sim->model.devices; ordinal++)
        if (sim->devices[ordinal].retains > 0)
            sim_report(sim, "leak: the context of device %d is still retained", ordinal);
    QUEUE_EACH(each, &sim->created, struct sim_device, node)
        if (each->retains > 0)
            sim_report(sim, "leak: a created context of device %d", each->ordinal);
    for (struct link *link = sim->frames.first, *next; link; link = next) {
        next = link->next;
        free(CONTAINER(link, struct context_frame, link));
    }
}

static CUresult retain(CUcontext *context, CUdevice ordinal)
{
    ENTER(CALL_PLAIN, COST_CALL);
    CU_TRY(sim_valid_device(sim, ordinal));
    sim->devices[ordinal].retains++;
    *context = (CUcontext)&sim->devices[ordinal];
    return CUDA_SUCCESS;
}

static void end_context(struct sim *sim, struct sim_device *device)
{
    report_leaks(sim, device, "outlived its context");
    device->peers = 0;
    for (uint32_t i = 0; i < sim->stream_count; i++)
        if (sim->streams[i]->device == device)
            sim_wait_for(sim, sim_stream_end(sim->streams[i]));
}

CUresult sim_release_primary(struct sim *sim, const char *call, int ordinal)
{
    struct sim_device *device;
    CU_TRY(sim_find_context(sim, call, (CUcontext)&sim->devices[ordinal], &device));
    if (--device->retains > 0)
        return CUDA_SUCCESS;

    for (int other = 0; other < sim->model.devices; other++)
        sim->devices[other].peers &= ~BIT(ordinal);
    end_context(sim, device);
    return CUDA_SUCCESS;
}

static CUresult release(CUdevice ordinal)
{
    ENTER(CALL_RELEASE, COST_CALL);
    CU_TRY(sim_valid_device(sim, ordinal));
    return sim_release_primary(sim, "cuDevicePrimaryCtxRelease", ordinal);
}

static CUresult add_frame(struct sim *sim, CUcontext handle, struct sim_device *device)
{
    struct context_frame *frame = malloc(sizeof *frame);
    if (!frame)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *frame = (struct context_frame){.thread = sim_thread(), .handle = handle, .device = device};
    list_append(&sim->frames, &frame->link);
    return CUDA_SUCCESS;
}

static void drop_frame(struct sim *sim, struct context_frame *frame)
{
    list_remove(&sim->frames, &frame->link);
    free(frame);
}

/* The new context becomes current. */
static CUresult create(CUcontext *context, unsigned flags, CUdevice ordinal)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    CU_TRY(sim_valid_device(sim, ordinal));
    CU_TRY(sim_sticky_error(&sim->devices[ordinal]));
    if (flags & ~(unsigned)CU_CTX_FLAGS_MASK)
        return CUDA_ERROR_INVALID_VALUE;
    struct sim_device *device = malloc(sizeof *device);
    if (!device || add_frame(sim, (CUcontext)device, device) != CUDA_SUCCESS) {
        free(device);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *device = (struct sim_device){
        .ordinal = ordinal,
        .created = true,
        .retains = 1,
        .idle_engines = sim->model.copy_engines,
        .processors.capacity = 1,
    };
    queue_push(&sim->created, &device->node);
    *context = (CUcontext)device;
    return CUDA_SUCCESS;
}

static CUresult destroy(CUcontext context)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct sim_device *device;
    CU_TRY(sim_find_context(sim, "cuCtxDestroy", context, &device));
    if (!device->created)
        return REFUSE(sim, CUDA_ERROR_INVALID_CONTEXT,
                      "wrong context: cuCtxDestroy of a primary one");
    if (sim_current(sim) == device)
        drop_frame(sim, top_frame(sim));
    device->retains = 0;
    end_context(sim, device);
    return CUDA_SUCCESS;
}

static CUresult push(CUcontext context)
{
    ENTER(CALL_PLAIN, COST_CONTEXT_SWITCH);
    struct sim_device *device;
    CU_TRY(sim_find_context(sim, "cuCtxPushCurrent", context, &device));
    return add_frame(sim, context, device);
}

static CUresult pop(CUcontext *context)
{
    ENTER(CALL_RELEASE, COST_CONTEXT_SWITCH);
    struct context_frame *frame = top_frame(sim);
    if (!frame)
        return REFUSE(sim, CUDA_ERROR_INVALID_CONTEXT,
                      "wrong context: cuCtxPopCurrent with none current");
    if (context)
        *context = frame->handle;
    drop_frame(sim, frame);
    return CUDA_SUCCESS;
}

static CUresult get_current(CUcontext *context)
{
    ENTER(CALL_PLAIN, COST_CONTEXT_SWITCH);
    const struct context_frame *frame = top_frame(sim);
    *context = frame ? frame->handle : NULL;
    return CUDA_SUCCESS;
}

static CUresult get_device(CUdevice *ordinal)
{
    ENTER(CALL_PLAIN, COST_CONTEXT_SWITCH);
    const struct sim_device *device = sim_current(sim);
    if (!device)
        return CUDA_ERROR_INVALID_CONTEXT;
    *ordinal = device->ordinal;
    return CUDA_SUCCESS;
}

static CUresult enable_peer_access(CUcontext peer_context, unsigned flags)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_device *device, *peer;
    CU_TRY(sim_need_healthy_context(sim, "cuCtxEnablePeerAccess", &device));
    CU_TRY(sim_find_context(sim, "cuCtxEnablePeerAccess", peer_context, &peer));
    if (flags != 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (!sim_model_has_peer(&sim->model, device->ordinal, peer->ordinal))
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (device->peers & BIT(peer->ordinal))
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    device->peers |= BIT(peer->ordinal);
    return CUDA_SUCCESS;
}

void sim_install_contexts(struct driver *driver)
{
    driver->DevicePrimaryCtxRetain = retain;
    driver->DevicePrimaryCtxRelease = release;
    driver->CtxCreate = create;
    driver->CtxDestroy = destroy;
    driver->CtxPushCurrent = push;
    driver->CtxPopCurrent = pop;
    driver->CtxGetCurrent = get_current;
    driver->CtxGetDevice = get_device;
    driver->CtxEnablePeerAccess = enable_peer_access;
}
