#include "places/copy.h"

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
    for (uint64_t row = 0; row < plane->rows.extent; row++)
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

static CUresult copy_row_by_row(struct driver *driver, const struct plane *plane, CUstream stream)
{
    CUresult result = CUDA_SUCCESS;
    for (uint64_t row = 0; row < plane->rows.extent && result == CUDA_SUCCESS; row++)
        result = CU(driver, MemcpyAsync)(
            as_device_pointer(plane->to + row * plane->rows.to_stride),
            as_device_pointer(plane->from + row * plane->rows.from_stride), plane->width, stream);
    return result;
}

CUresult plane_copy_async(struct driver *driver, const struct plane *plane, CUstream stream)
{
    if (plane->rows.extent == 1 || plane->rows.to_stride > LARGEST_PITCH ||
        plane->rows.from_stride > LARGEST_PITCH)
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
