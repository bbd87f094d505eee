#include "places/array.h"

#include "support/heap.h"

#include <stdlib.h>
#include <string.h>

/* A box on its way, with what its ends turned out to be. */
struct trip {
    const struct passage *passage;
    struct box box;
    berth_pointer_info to, from;
};

static CUmemorytype memory_type(const struct box_end *end, const berth_pointer_info *info)
{
    if (end->array)
        return CU_MEMORYTYPE_ARRAY;
    if (pointer_is_on_host(info))
        return CU_MEMORYTYPE_HOST;
    return info->kind == BERTH_POINTER_DEVICE ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_UNIFIED;
}

/* CUDA's two descriptors differ only in that one has contexts where the other has null fields. */
_Static_assert(sizeof(CUDA_MEMCPY3D) == sizeof(CUDA_MEMCPY3D_PEER) &&
                   offsetof(CUDA_MEMCPY3D, reserved0) == offsetof(CUDA_MEMCPY3D_PEER, srcContext) &&
                   offsetof(CUDA_MEMCPY3D, reserved1) == offsetof(CUDA_MEMCPY3D_PEER, dstContext),
               "the 3D descriptors have one layout");

#define DESCRIBE_END(side, end, what)                                        \
    .side##XInBytes = (end)->x, .side##Y = (end)->y, .side##Z = (end)->z,    \
    .side##MemoryType = memory_type(end, what), .side##Host = (end)->corner, \
    .side##Device = as_device_pointer((end)->corner),                        \
    .side##Array = (end)->array ? (end)->array->info.cuda_array : NULL,      \
    .side##Pitch = (end)->pitch,                                             \
    .side##Height = (end)->array ? 0 : (end)->slice_pitch / (end)->pitch

static CUresult enqueue(const struct trip *trip, const struct box *box)
{
    const struct passage *passage = trip->passage;
    struct driver *driver = passage->machine->driver;
    CUDA_MEMCPY3D_PEER across = {
        DESCRIBE_END(src, &box->from, &trip->from),
        DESCRIBE_END(dst, &box->to, &trip->to),
        .WidthInBytes = box->width,
        .Height = box->height,
        .Depth = box->depth,
    };
    if (passage_crosses_contexts(passage)) {
        across.srcContext = passage->from_context;
        across.dstContext = passage->to_context;
        return CU(driver, Memcpy3DPeerAsync)(&across, passage->stream);
    }
    CUDA_MEMCPY3D within;
    memcpy(&within, &across, sizeof within);
    return CU(driver, Memcpy3DAsync)(&within, passage->stream);
}

/* One end of a part of the box, which is one slice deep and starts at (y, z). */
static struct box_end end_of_part(struct box_end end, const struct box *part, uint64_t y,
                                  uint64_t z)
{
    if (end.array) {
        end.y += y;
        end.z += z;
        return end;
    }
    end.corner += y * end.pitch + z * end.slice_pitch;
    end.pitch = part->height == 1 ? part->width : end.pitch;
    end.slice_pitch = end.pitch * part->height;
    return end;
}

/* `rows` is the box's height, or one. */
static CUresult enqueue_in_parts(const struct trip *trip, uint64_t rows)
{
    CUresult result = CUDA_SUCCESS;
    struct box part = {.width = trip->box.width, .height = rows, .depth = 1};
    for (uint64_t z = 0; z < trip->box.depth && result == CUDA_SUCCESS; z++)
        for (uint64_t y = 0; y < trip->box.height && result == CUDA_SUCCESS; y += rows) {
            part.to = end_of_part(trip->box.to, &part, y, z);
            part.from = end_of_part(trip->box.from, &part, y, z);
            result = enqueue(trip, &part);
        }
    return result;
}

/* For host memory that CUDA refuses, as when it crosses a registration's edge. That may fall inside
 * an element, so the copy cannot be split there: it goes through packed memory instead. */
static CUresult bounce(const struct trip *trip)
{
    berth_machine *machine = trip->passage->machine;
    struct box on_host = trip->box;
    struct box on_device = trip->box;
    struct box_end packed = {.pitch = on_host.width, .slice_pitch = on_host.width * on_host.height};
    packed.corner = heap_allocate(packed.slice_pitch * on_host.depth);
    if (!packed.corner)
        return CUDA_ERROR_OUT_OF_MEMORY;
    bool upload = trip->box.to.array;
    *(upload ? &on_host.to : &on_host.from) = packed;
    *(upload ? &on_device.from : &on_device.to) = packed;
    struct box_copy packing = box_as_copy(&on_host);

    CUresult result = stream_drain(machine->driver, trip->passage->stream);
    if (result == CUDA_SUCCESS && upload)
        copy_on_host(machine, &packing);
    if (result == CUDA_SUCCESS)
        result = enqueue(trip, &on_device);
    if (result == CUDA_SUCCESS)
        result = stream_drain(machine->driver, trip->passage->stream);
    if (result == CUDA_SUCCESS && !upload)
        copy_on_host(machine, &packing);
    free(packed.corner);
    return result;
}

static CUresult travel(const struct trip *trip)
{
    const struct box *box = &trip->box;
    const struct box_end *linear = box->to.array ? &box->from : &box->to;
    if (linear->array)
        return enqueue(trip, box);
    /* CUDA knows only slices that are a whole number of rows apart. */
    CUresult result = box->depth > 1 && linear->slice_pitch % linear->pitch == 0
                          ? enqueue(trip, box)
                          : enqueue_in_parts(trip, box->height);
    if (result != CUDA_ERROR_INVALID_VALUE)
        return result;
    bool on_host = pointer_is_on_host(&trip->to) || pointer_is_on_host(&trip->from);
    return on_host ? bounce(trip) : enqueue_in_parts(trip, 1);
}

static berth_status locate(berth_machine *machine, const char *name, const struct box *box,
                           const struct box_end *end, berth_pointer_info *info)
{
    if (!end->array)
        return pointer_describe_range(machine, name,
                                      berth_const_view_of(end->corner, box_span(box, end)), info);
    if (end->array->machine != machine)
        return FAIL(BERTH_ERROR_INVALID, "the %s is an array of another machine", name);
    *info = (berth_pointer_info){.kind = BERTH_POINTER_DEVICE,
                                 .place = berth_place_device(end->array->info.device),
                                 .cuda_context = end->array->info.cuda_context};
    return BERTH_OK;
}

static bool ranges_meet(uint64_t a, uint64_t b, uint64_t length)
{
    return a < b + length && b < a + length;
}

static bool ends_overlap(const struct box *box)
{
    const struct box_end *to = &box->to;
    const struct box_end *from = &box->from;
    return to->array && from->array && to->array->info.cuda_array == from->array->info.cuda_array &&
           ranges_meet(to->x, from->x, box->width) && ranges_meet(to->y, from->y, box->height) &&
           ranges_meet(to->z, from->z, box->depth);
}

berth_status array_copy(struct passage passage, const struct box *box)
{
    if (ends_overlap(box))
        return FAIL(BERTH_ERROR_INVALID, "the destination overlaps the source in their array");
    struct trip trip = {.passage = &passage, .box = *box};
    TRY(machine_or_default(&passage.machine));
    TRY(locate(passage.machine, "destination", box, &box->to, &trip.to));
    TRY(locate(passage.machine, "source", box, &box->from, &trip.from));
    TRY(passage_open(&passage, &trip.to, &trip.from));
    return passage_close(&passage, travel(&trip), "copying");
}
