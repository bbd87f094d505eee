#include "places/shape.h"

#include "support/bits.h"
#include "support/status.h"

#include <inttypes.h>

static berth_status check_header(const berth_shape *shape)
{
    berth_dtype dtype = shape->dtype;
    if (shape->element_size == 0)
        return FAIL(BERTH_ERROR_INVALID, "the shape's element size is zero");
    if (shape->rank > BERTH_MAX_RANK)
        return FAIL(BERTH_ERROR_INVALID, "the shape's rank is %" PRIu32 ", but the most is %d",
                    shape->rank, BERTH_MAX_RANK);
    for (unsigned axis = shape->rank; axis < BERTH_MAX_RANK; axis++)
        if (shape->extent[axis])
            return FAIL(BERTH_ERROR_INVALID, "the shape sets axis %u, but its `rank` is %" PRIu32,
                        axis, shape->rank);
    if ((dtype.code || dtype.bits || dtype.lanes) &&
        ((uint64_t)dtype.bits * dtype.lanes + 7) / 8 != shape->element_size)
        return FAIL(BERTH_ERROR_INVALID,
                    "the shape's dtype has %d lanes of %d bits, but its element size is %" PRIu64,
                    dtype.lanes, dtype.bits, shape->element_size);
    return BERTH_OK;
}

static bool is_empty(const berth_shape *shape)
{
    for (unsigned axis = 0; axis < shape->rank; axis++)
        if (shape->extent[axis] == 0)
            return true;
    return false;
}

berth_status shape_resolve(berth_shape *shape, uint64_t *bytes, uint64_t *span_bytes)
{
    TRY(check_header(shape));
    bool empty = is_empty(shape);
    bool overflow = false;
    uint64_t elements = 1;
    uint64_t span = 1;
    uint64_t packed_stride = 1;
    for (unsigned axis = 0; axis < shape->rank && !overflow; axis++) {
        uint64_t extent = empty ? 1 : shape->extent[axis];
        uint64_t stride = shape->stride[axis] ? shape->stride[axis] : packed_stride;
        if (extent > 1 && stride < span)
            return FAIL(BERTH_ERROR_INVALID,
                        "the stride of axis %u is %" PRIu64 ", but the axes before it span %" PRIu64
                        " elements; axis 0 must vary fastest",
                        axis, stride, span);
        shape->stride[axis] = stride;
        overflow = __builtin_mul_overflow(stride, extent, &packed_stride) ||
                   __builtin_add_overflow(span, packed_stride - stride, &span);
        packed_stride = max_u64(packed_stride, span);
        elements *= extent;
    }
    if (overflow || __builtin_mul_overflow(span, shape->element_size, &span) || span > PTRDIFF_MAX)
        return FAIL(BERTH_ERROR_INVALID, "the shape is too large: its size overflows 63 bits");
    *bytes = empty ? 0 : elements * shape->element_size;
    *span_bytes = empty ? 0 : span;
    return BERTH_OK;
}
