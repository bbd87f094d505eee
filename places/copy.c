#include "places/copy.h"

#include "places/pointer.h"
#include "support/bits.h"

#include <string.h>

/* The most that cuMemcpy2DAsync takes on any current GPU. */
static const uint64_t LARGEST_PITCH = INT32_MAX;

void copy_add_axis(struct box_copy *copy, struct copy_axis axis)
{
    struct copy_axis *inner = copy->rank ? &copy->axes[copy->rank - 1] : NULL;
    if (axis.extent == 1)
        return;
    if (!inner && axis.to_stride == copy->width && axis.from_stride == copy->width)
        copy->width *= axis.extent;
    else if (inner && axis.to_stride == inner->extent * inner->to_stride &&
             axis.from_stride == inner->extent * inner->from_stride)
        inner->extent *= axis.extent;
    else
        copy->axes[copy->rank++] = axis;
}

uint64_t copy_plane_count(const struct box_copy *copy)
{
    uint64_t count = 1;
    for (unsigned axis = 1; axis < copy->rank; axis++)
        count *= copy->axes[axis].extent;
    return count;
}

uint64_t copy_bytes(const struct box_copy *copy)
{
    return copy->width * (copy->rank ? copy->axes[0].extent : 1) * copy_plane_count(copy);
}

struct footprint copy_footprint(const struct box_copy *copy, bool writes)
{
    struct footprint bytes = footprint_linear(writes ? copy->to : copy->from, copy->width);
    for (const struct copy_axis *axis = copy->axes; axis < copy->axes + copy->rank; axis++)
        footprint_add_axis(&bytes, axis->extent, writes ? axis->to_stride : axis->from_stride);
    return bytes;
}

struct plane copy_plane(const struct box_copy *copy, uint64_t index)
{
    struct copy_axis one_row = {1, copy->width, copy->width};
    struct plane plane = {copy->to, copy->from, copy->width, copy->rank ? copy->axes[0] : one_row};
    for (unsigned axis = 1; axis < copy->rank; axis++) {
        uint64_t step = index % copy->axes[axis].extent;
        index /= copy->axes[axis].extent;
        plane.to += step * copy->axes[axis].to_stride;
        plane.from += step * copy->axes[axis].from_stride;
    }
    return plane;
}

static void declare_side(const berth_machine *machine, const struct plane *plane, bool writes)
{
    struct footprint bytes = footprint_linear(writes ? plane->to : plane->from, plane->width);
    footprint_add_axis(&bytes, plane->rows.extent,
                       writes ? plane->rows.to_stride : plane->rows.from_stride);
    machine_host_touches(machine, plane, "a copy on the host", &bytes, writes);
}

void plane_copy_on_host(const berth_machine *machine, const struct plane *plane)
{
    declare_side(machine, plane, false);
    declare_side(machine, plane, true);
    for (uint64_t row = 0; row < plane->rows.extent && !machine->timing_only; row++)
        memcpy(plane->to + row * plane->rows.to_stride, plane->from + row * plane->rows.from_stride,
               plane->width);
    machine_host_done(machine, plane);
}

void copy_on_host(const berth_machine *machine, const struct box_copy *copy)
{
    for (uint64_t index = 0, count = copy_plane_count(copy); index < count; index++) {
        struct plane plane = copy_plane(copy, index);
        plane_copy_on_host(machine, &plane);
    }
}

/* Shortens `bytes` to a length at which the host memory at `address` may lie on one side of a
 * registration's edge. CUDA cannot list registrations, so one in the middle is found by halving. */
static uint64_t cut_at_edge(struct driver *driver, const char *address, uint64_t bytes)
{
    berth_pointer_info first;
    berth_pointer_info last;
    if (pointer_describe(driver, address, &first) != CUDA_SUCCESS || !pointer_is_on_host(&first) ||
        pointer_describe(driver, address + bytes - 1, &last) != CUDA_SUCCESS)
        return bytes;
    uint64_t edge = first.kind == BERTH_POINTER_PINNED
                        ? pointer_room(&first, address)
                        : (uintptr_t)last.allocation.address - (uintptr_t)address;
    return edge > 0 && edge < bytes ? edge : (bytes + 1) / 2;
}

/* CUDA refuses a range that crosses an edge. Asking only then keeps other copies at one call. */
static CUresult copy_row(struct driver *driver, char *to, const char *from, uint64_t bytes,
                         CUstream stream)
{
    uint64_t done = 0;
    for (uint64_t piece = bytes; done < bytes;) {
        CUresult result = CU(driver, MemcpyAsync)(as_device_pointer(to + done),
                                                  as_device_pointer(from + done), piece, stream);
        if (result == CUDA_SUCCESS) {
            done += piece;
            piece = bytes - done;
            continue;
        }
        if (result != CUDA_ERROR_INVALID_VALUE)
            return result;
        uint64_t shorter =
            min_u64(cut_at_edge(driver, to + done, piece), cut_at_edge(driver, from + done, piece));
        if (shorter == piece)
            return result;
        piece = shorter;
    }
    return CUDA_SUCCESS;
}

static CUresult copy_row_by_row(struct driver *driver, const struct plane *plane, CUstream stream)
{
    CUresult result = CUDA_SUCCESS;
    for (uint64_t row = 0; row < plane->rows.extent && result == CUDA_SUCCESS; row++)
        result = copy_row(driver, plane->to + row * plane->rows.to_stride,
                          plane->from + row * plane->rows.from_stride, plane->width, stream);
    return result;
}

static bool suits_pitched_copy(const struct plane *plane)
{
    return plane->rows.extent > 1 && plane->rows.to_stride <= LARGEST_PITCH &&
           plane->rows.from_stride <= LARGEST_PITCH;
}

CUresult plane_copy_async(struct driver *driver, const struct plane *plane, CUstream stream)
{
    if (!suits_pitched_copy(plane))
        return copy_row_by_row(driver, plane, stream);

    CUDA_MEMCPY2D pitched = {
        .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
        .srcDevice = as_device_pointer(plane->from),
        .srcPitch = plane->rows.from_stride,
        .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
        .dstDevice = as_device_pointer(plane->to),
        .dstPitch = plane->rows.to_stride,
        .WidthInBytes = plane->width,
        .Height = plane->rows.extent,
    };
    CUresult result = CU(driver, Memcpy2DAsync)(&pitched, stream);
    /* CUDA may turn down pitches that it did not choose. */
    return result == CUDA_ERROR_INVALID_VALUE ? copy_row_by_row(driver, plane, stream) : result;
}

CUresult copy_async(struct driver *driver, const struct box_copy *copy, CUstream stream)
{
    CUresult result = CUDA_SUCCESS;
    uint64_t count = copy_plane_count(copy);
    for (uint64_t index = 0; index < count && result == CUDA_SUCCESS; index++) {
        struct plane plane = copy_plane(copy, index);
        result = plane_copy_async(driver, &plane, stream);
    }
    return result;
}

static CUresult copy_rows_across(struct driver *driver, const struct plane *plane, CUcontext to,
                                 CUcontext from, CUstream stream)
{
    CUresult result = CUDA_SUCCESS;
    for (uint64_t row = 0; row < plane->rows.extent && result == CUDA_SUCCESS; row++)
        result = CU(driver,
                    MemcpyPeerAsync)(as_device_pointer(plane->to + row * plane->rows.to_stride), to,
                                     as_device_pointer(plane->from + row * plane->rows.from_stride),
                                     from, plane->width, stream);
    return result;
}

static CUresult plane_copy_across(struct driver *driver, const struct plane *plane, CUcontext to,
                                  CUcontext from, CUstream stream)
{
    CUDA_MEMCPY3D_PEER pitched = {
        .srcMemoryType = CU_MEMORYTYPE_DEVICE,
        .srcDevice = as_device_pointer(plane->from),
        .srcContext = from,
        .srcPitch = plane->rows.from_stride,
        .srcHeight = plane->rows.extent,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = as_device_pointer(plane->to),
        .dstContext = to,
        .dstPitch = plane->rows.to_stride,
        .dstHeight = plane->rows.extent,
        .WidthInBytes = plane->width,
        .Height = plane->rows.extent,
        .Depth = 1,
    };
    CUresult result = suits_pitched_copy(plane) ? CU(driver, Memcpy3DPeerAsync)(&pitched, stream)
                                                : CUDA_ERROR_INVALID_VALUE;
    return result == CUDA_ERROR_INVALID_VALUE ? copy_rows_across(driver, plane, to, from, stream)
                                              : result;
}

CUresult copy_across_async(struct driver *driver, const struct box_copy *copy, CUcontext to,
                           CUcontext from, CUstream stream)
{
    CUresult result = CUDA_SUCCESS;
    uint64_t count = copy_plane_count(copy);
    for (uint64_t index = 0; index < count && result == CUDA_SUCCESS; index++) {
        struct plane plane = copy_plane(copy, index);
        result = plane_copy_across(driver, &plane, to, from, stream);
    }
    return result;
}
