/* Green contexts: shares of a device's processors, inside its primary context. */
#include "places/sim/call.h"
#include "places/sim/contexts.h"
#include "places/sim/streams.h"
#include "places/sim/timeline.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

enum {
    SM_GROUP = 8,
    SHORTFALL = 2
};

/* Kept in the private part of a CUdevResource. */
struct origin {
    const struct sim *sim;
    int ordinal;
    bool is_green;
    uint64_t split; /* which one made it, or zero for all that a device or green context has */
};

/* CUDA has no call that frees a descriptor, so its handle is all there is of it. */
union descriptor {
    CUdevResourceDesc handle;
    struct {
        uint16_t tag, ordinal;
        uint32_t sms;
    };
};

static unsigned sms_of(const struct sim *sim, int ordinal)
{
    int sms = 0;
    sim_model_attribute(&sim->model, ordinal, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &sms);
    return (unsigned)sms;
}

static CUdevResource resource_of(struct origin origin, unsigned sms)
{
    CUdevResource resource = {.type = sms ? CU_DEV_RESOURCE_TYPE_SM : CU_DEV_RESOURCE_TYPE_INVALID,
                              .sm.smCount = sms};
#if CUDA_VERSION >= 13000
    resource.sm.minSmPartitionSize = resource.sm.smCoscheduledAlignment = SM_GROUP;
#endif
    memcpy(resource._internal_padding, &origin, sizeof origin);
    return resource;
}

static CUresult find_origin(struct sim *sim, const char *call, const CUdevResource *resource,
                            struct origin *origin)
{
    memcpy(origin, resource->_internal_padding, sizeof *origin);
    if (resource->type != CU_DEV_RESOURCE_TYPE_SM || origin->sim != sim)
        return REFUSE(sim, CUDA_ERROR_INVALID_RESOURCE_TYPE,
                      "bad resource: %s with one that holds no SMs of this machine", call);
    return CUDA_SUCCESS;
}

static CUresult find_green(struct sim *sim, const char *call, CUgreenCtx handle,
                           struct sim_green **green)
{
    QUEUE_EACH(each, &sim->greens, struct sim_green, node) {
        if ((CUgreenCtx)each == handle && !each->destroyed) {
            *green = each;
            return CUDA_SUCCESS;
        }
    }
    return REFUSE(sim, CUDA_ERROR_CONTEXT_IS_DESTROYED,
                  "stale handle: %s with a green context that is destroyed or not this machine's",
                  call);
}

static CUresult get_device_resource(CUdevice ordinal, CUdevResource *resource,
                                    CUdevResourceType type)
{
    ENTER(CALL_PLAIN, COST_CALL);
    CU_TRY(sim_valid_device(sim, ordinal));
    if (type != CU_DEV_RESOURCE_TYPE_SM)
        return CUDA_ERROR_INVALID_RESOURCE_TYPE;
    *resource = resource_of((struct origin){sim, ordinal, false, 0}, sms_of(sim, ordinal));
    return CUDA_SUCCESS;
}

static CUresult get_green_resource(CUgreenCtx handle, CUdevResource *resource,
                                   CUdevResourceType type)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_green *green;
    CU_TRY(find_green(sim, "cuGreenCtxGetDevResource", handle, &green));
    if (type != CU_DEV_RESOURCE_TYPE_SM)
        return CUDA_ERROR_INVALID_RESOURCE_TYPE;
    *resource = resource_of((struct origin){sim, green->device->ordinal, true, 0}, green->sms);
    return CUDA_SUCCESS;
}

/* As on an H100, the finest split comes out a group short. */
static unsigned most_groups(unsigned sms, unsigned each)
{
    unsigned groups = sms / each;
    return each == SM_GROUP && groups > 2 ? groups - 1 : groups;
}

/* As there too, sharing out all of a green context leaves the first group smaller than asked. */
static CUresult split(CUdevResource *groups, unsigned *count, const CUdevResource *input,
                      CUdevResource *remainder, unsigned flags, unsigned least_sms)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct origin origin;
    CU_TRY(find_origin(sim, "cuDevSmResourceSplitByCount", input, &origin));
    if (origin.split)
        return REFUSE(sim, CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION,
                      "bad resource: the result of a split is split again, with no green context "
                      "made of it first");
    unsigned sms = input->sm.smCount;
    if (flags != 0)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (groups && *count == 0)
        return CUDA_ERROR_INVALID_VALUE;
    if (least_sms > sms)
        return CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION;

    unsigned each = (unsigned)min_u64(round_up(max_u64(least_sms, 1), SM_GROUP), sms);
    unsigned most = most_groups(sms, each);
    *count = groups ? (unsigned)min_u64(*count, most) : most;
    if (!groups)
        return CUDA_SUCCESS;
    bool is_uneven = origin.is_green && each > SM_GROUP && most > 1 && most * each == sms;
    origin.split = ++sim->splits;
    for (unsigned i = 0; i < *count; i++) {
        groups[i] = resource_of(origin, is_uneven && i == 0 ? each - SHORTFALL : each);
        sms -= groups[i].sm.smCount;
    }
    if (remainder)
        *remainder = resource_of(origin, sms);
    return CUDA_SUCCESS;
}

static CUresult describe(CUdevResourceDesc *handle, CUdevResource *resources, unsigned count)
{
    ENTER(CALL_PLAIN, COST_CALL);
    if (count == 0)
        return CUDA_ERROR_INVALID_VALUE;
    struct origin first, origin;
    CU_TRY(find_origin(sim, "cuDevResourceGenerateDesc", resources, &first));
    union descriptor made = {.tag = sim->stream_handles.tag, .ordinal = (uint16_t)first.ordinal};
    for (unsigned i = 0; i < count; i++) {
        CU_TRY(find_origin(sim, "cuDevResourceGenerateDesc", &resources[i], &origin));
        if (i > 0 && (!origin.split || origin.split != first.split))
            return REFUSE(sim, CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION,
                          "bad resource: groups of SMs are combined that are not of one split");
        made.sms += resources[i].sm.smCount;
    }
    *handle = made.handle;
    return CUDA_SUCCESS;
}

static CUresult create(CUgreenCtx *handle, CUdevResourceDesc resources, CUdevice ordinal,
                       unsigned flags)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    CU_TRY(sim_valid_device(sim, ordinal));
    struct sim_device *device = &sim->devices[ordinal];
    CU_TRY(sim_sticky_error(device));
    union descriptor descriptor = {resources};
    if (flags != CU_GREEN_CTX_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    if (descriptor.tag != sim->stream_handles.tag || descriptor.ordinal != ordinal)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "bad resource: cuGreenCtxCreate on device %d, with SMs that are not its own",
                      ordinal);
    struct sim_green *green = malloc(sizeof *green);
    if (!green)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *green = (struct sim_green){
        .device = device,
        .sms = descriptor.sms,
        .processors.capacity = (double)descriptor.sms / sms_of(sim, ordinal),
    };
    queue_push(&sim->greens, &green->node);
    device->retains++;
    *handle = (CUgreenCtx)green;
    sim_drain(sim);
    return CUDA_SUCCESS;
}

static CUresult destroy(CUgreenCtx handle)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct sim_green *green;
    CU_TRY(find_green(sim, "cuGreenCtxDestroy", handle, &green));
    for (uint32_t i = 0; i < sim->stream_count; i++)
        if (sim->streams[i]->green == green && !sim->streams[i]->destroyed)
            sim_report(sim, "leak: a stream of device %d outlived its green context",
                       green->device->ordinal);
    green->destroyed = true;
    return sim_release_primary(sim, "cuGreenCtxDestroy", green->device->ordinal);
}

static CUresult create_stream(CUstream *stream, CUgreenCtx handle, unsigned flags, int priority)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    struct sim_green *green;
    CU_TRY(find_green(sim, "cuGreenCtxStreamCreate", handle, &green));
    CU_TRY(sim_sticky_error(green->device));
    if (flags != CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    return sim_create_stream(sim, green->device, green, false, priority, stream);
}

void sim_install_green(struct driver *driver)
{
    driver->DeviceGetDevResource = get_device_resource;
    driver->DevSmResourceSplitByCount = split;
    driver->DevResourceGenerateDesc = describe;
    driver->GreenCtxCreate = create;
    driver->GreenCtxDestroy = destroy;
    driver->GreenCtxGetDevResource = get_green_resource;
    driver->GreenCtxStreamCreate = create_stream;
}
