/* CUDA arrays, which are packed device blocks behind a handle, and the 3D copies. */
#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/contexts.h"
#include "places/sim/copies.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_2D_SIDE = 65536,
    LONGEST_3D_SIDE = 16384
};

struct sim_array {
    CUDA_ARRAY3D_DESCRIPTOR descriptor;
    struct block *block;
};

/* Zero for what is not simulated. */
static size_t element_bytes(const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    size_t channels = descriptor->NumChannels;
    if (channels != 1 && channels != 2 && channels != 4)
        return 0;
    switch (descriptor->Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return channels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2 * channels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4 * channels;
    default:
        return 0;
    }
}

static CUresult create(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *descriptor)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    struct block plan = {.kind = BLOCK_DEVICE};
    CU_TRY(sim_need_healthy_context(sim, "cuArray3DCreate", &plan.device));
    CU_TRY(sim_unsafe_call(sim));
    uint64_t longest = max_u64(descriptor->Width, max_u64(descriptor->Height, descriptor->Depth));
    plan.bytes = element_bytes(descriptor) * descriptor->Width * max_u64(descriptor->Height, 1) *
                 max_u64(descriptor->Depth, 1);
    if (descriptor->Flags & ~(unsigned)CUDA_ARRAY3D_SURFACE_LDST ||
        (descriptor->Depth && !descriptor->Height))
        return CUDA_ERROR_INVALID_VALUE;
    if (plan.bytes == 0 || longest > (descriptor->Depth ? LONGEST_3D_SIDE : LONGEST_2D_SIDE))
        return CUDA_ERROR_INVALID_VALUE;

    struct sim_array *array = malloc(sizeof *array);
    CUarray added = array ? sim_handles_add(&sim->array_handles, array) : NULL;
    struct block *block = added ? sim_block_create(sim, plan) : NULL;
    if (!block) {
        if (added)
            sim_handles_remove(&sim->array_handles, added);
        free(array);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *array = (struct sim_array){*descriptor, block};
    *handle = added;
    return CUDA_SUCCESS;
}

static CUresult find_array(struct sim *sim, const char *call, CUarray handle,
                           struct sim_array **array)
{
    *array = sim_handles_find(&sim->array_handles, handle);
    if (!*array)
        return REFUSE(sim, CUDA_ERROR_INVALID_HANDLE,
                      "stale handle: %s with an array that is destroyed or not this machine's",
                      call);
    return CUDA_SUCCESS;
}

static CUresult destroy(CUarray handle)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct sim_array *array;
    CU_TRY(find_array(sim, "cuArrayDestroy", handle, &array));
    CU_TRY(sim_unsafe_call(sim));
    struct block *block = array->block;
    const struct sim_device *device = block->device;
    sim_handles_remove(&sim->array_handles, handle);
    free(array);
    sim_block_free(sim, block, "cuArrayDestroy", NULL);
    sim_drain(sim);
    sim_block_retire(sim, block);
    return sim_sticky_error(device);
}

static CUresult get_descriptor(CUDA_ARRAY3D_DESCRIPTOR *descriptor, CUarray handle)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_array *array;
    CU_TRY(find_array(sim, "cuArray3DGetDescriptor", handle, &array));
    *descriptor = array->descriptor;
    return CUDA_SUCCESS;
}

/* One end of a 3D copy. */
struct end {
    CUmemorytype type;
    size_t x, y, z, pitch, height;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    CUcontext context;
    char *corner;
};

#define END_OF(box, side)                                                                    \
    {                                                                                        \
        (box)->side##MemoryType, (box)->side##XInBytes, (box)->side##Y, (box)->side##Z,      \
            (box)->side##Pitch, (box)->side##Height, (box)->side##Host, (box)->side##Device, \
            (box)->side##Array, (box)->side##Context, NULL                                   \
    }

/* Makes an array's end look like a linear one. */
static CUresult open_array(struct sim *sim, const char *call, const CUDA_MEMCPY3D_PEER *box,
                           struct end *end)
{
    struct sim_array *array;
    CU_TRY(find_array(sim, call, end->array, &array));
    size_t element = element_bytes(&array->descriptor);
    end->device = array->block->range.begin;
    end->pitch = element * array->descriptor.Width;
    end->height = max_u64(array->descriptor.Height, 1);
    if (element == 0 || (end->x | box->WidthInBytes) % element ||
        !sim_fits_pitch(end->pitch, end->x, box->WidthInBytes) ||
        end->y + box->Height > end->height ||
        end->z + box->Depth > max_u64(array->descriptor.Depth, 1))
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "out of bounds: %s of a box that is not whole elements of its array", call);
    return CUDA_SUCCESS;
}

static CUresult find_corner(struct sim *sim, const char *call, const CUDA_MEMCPY3D_PEER *box,
                            struct end *end)
{
    if (end->type == CU_MEMORYTYPE_ARRAY)
        CU_TRY(open_array(sim, call, box, end));
    uintptr_t base = end->type == CU_MEMORYTYPE_HOST ? (uintptr_t)end->host : end->device;
    if (!sim_fits_pitch(end->pitch, end->x, box->WidthInBytes) ||
        end->y + box->Height > end->height ||
        (end->type != CU_MEMORYTYPE_ARRAY && !sim_may_be(sim, end->type, base)))
        return CUDA_ERROR_INVALID_VALUE;
    end->corner = (char *)(base + (end->z * end->height + end->y) * end->pitch + end->x);
    return end->context ? sim_check_holder(sim, call, end->corner, end->context) : CUDA_SUCCESS;
}

static CUresult copy_of(struct sim *sim, const char *call, const CUDA_MEMCPY3D_PEER *box,
                        bool between_contexts, struct copy *copy)
{
    struct end to = END_OF(box, dst);
    struct end from = END_OF(box, src);
    if (between_contexts ? !to.context || !from.context : to.context || from.context)
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(find_corner(sim, call, box, &to));
    CU_TRY(find_corner(sim, call, box, &from));
    *copy = (struct copy){
        .to = to.corner,
        .from = from.corner,
        .width = box->WidthInBytes,
        .rows = box->Height,
        .to_pitch = to.pitch,
        .from_pitch = from.pitch,
        .more_slices = box->Depth - 1,
        .to_slice = to.height * to.pitch,
        .from_slice = from.height * from.pitch,
        .between_contexts = between_contexts,
        .of_array = to.type == CU_MEMORYTYPE_ARRAY || from.type == CU_MEMORYTYPE_ARRAY,
    };
    return CUDA_SUCCESS;
}

CUresult sim_copy_of_box(struct sim *sim, const char *call, const CUDA_MEMCPY3D *box,
                         struct copy *copy)
{
    CUDA_MEMCPY3D_PEER same;
    memcpy(&same, box, sizeof same);
    return copy_of(sim, call, &same, false, copy);
}

static CUresult copy_slices(const char *call, const CUDA_MEMCPY3D_PEER *box, bool between_contexts,
                            CUstream stream)
{
    ENTER(CALL_ENQUEUE, COST_COPY);
    struct copy copy;
    CU_TRY(copy_of(sim, call, box, between_contexts, &copy));
    return box->Depth > 0 ? sim_enqueue_copy(sim, call, copy, stream) : CUDA_SUCCESS;
}

static CUresult copy_3d(const CUDA_MEMCPY3D *box, CUstream stream)
{
    CUDA_MEMCPY3D_PEER same;
    memcpy(&same, box, sizeof same);
    return copy_slices("cuMemcpy3DAsync", &same, false, stream);
}

static CUresult copy_3d_peer(const CUDA_MEMCPY3D_PEER *box, CUstream stream)
{
    return copy_slices("cuMemcpy3DPeerAsync", box, true, stream);
}

void sim_arrays_close(struct sim *sim)
{
    for (uint32_t i = 0; i < sim->array_handles.count; i++)
        free(sim->array_handles.slots[i].object);
    free(sim->array_handles.slots);
}

void sim_install_arrays(struct driver *driver)
{
    driver->Array3DCreate = create;
    driver->ArrayDestroy = destroy;
    driver->Array3DGetDescriptor = get_descriptor;
    driver->Memcpy3DAsync = copy_3d;
    driver->Memcpy3DPeerAsync = copy_3d_peer;
}
