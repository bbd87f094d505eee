#include "support/footprint.h"

void footprint_add_axis(struct footprint *footprint, uint64_t extent, uint64_t stride)
{
    unsigned rank = footprint->rank;
    if (extent == 0)
        *footprint = footprint_linear(footprint->base, 0);
    else if (extent == 1 || footprint->width == 0)
        return;
    else if (rank == 0 && stride == footprint->width)
        footprint->width *= extent;
    else if (rank > 0 && stride == footprint->stride[rank - 1] * footprint->extent[rank - 1])
        footprint->extent[rank - 1] *= extent;
    else {
        footprint->extent[rank] = extent;
        footprint->stride[rank] = stride;
        footprint->rank++;
    }
}

uint64_t footprint_bytes(const struct footprint *footprint)
{
    uint64_t bytes = footprint->width;
    for (unsigned axis = 0; axis < footprint->rank; axis++)
        bytes *= footprint->extent[axis];
    return bytes;
}

/* The first `rank` axes of a footprint, moved to `start`. */
struct slice {
    const struct footprint *of;
    unsigned rank;
    int64_t start;
};

static int64_t slice_span(struct slice slice)
{
    uint64_t span = slice.of->width;
    for (unsigned axis = 0; axis < slice.rank; axis++)
        span += (slice.of->extent[axis] - 1) * slice.of->stride[axis];
    return (int64_t)span;
}

uint64_t footprint_span(const struct footprint *footprint)
{
    return (uint64_t)slice_span((struct slice){footprint, footprint->rank, 0});
}

static int64_t outer_stride(struct slice slice)
{
    return slice.rank ? (int64_t)slice.of->stride[slice.rank - 1] : 0;
}

static int64_t floor_divide(int64_t numerator, int64_t denominator)
{
    return numerator / denominator - (numerator % denominator < 0);
}

/* Peels the axis with the longest stride, and tries only the steps along it that can collide.
 * When both have that stride, only the difference of their steps matters. */
static bool slices_overlap(struct slice a, struct slice b) // NOLINT(misc-no-recursion): by rank
{
    if (a.start + slice_span(a) <= b.start || b.start + slice_span(b) <= a.start)
        return false;
    if (outer_stride(a) < outer_stride(b))
        return slices_overlap(b, a);
    int64_t stride = outer_stride(a);
    if (stride == 0)
        return true;

    int64_t lowest = outer_stride(b) == stride ? 1 - (int64_t)b.of->extent[--b.rank] : 0;
    int64_t highest = (int64_t)a.of->extent[--a.rank] - 1;
    int64_t first = floor_divide(b.start - a.start - slice_span(a), stride) + 1;
    int64_t last = floor_divide(b.start - a.start + slice_span(b) - 1, stride);
    for (int64_t step = first > lowest ? first : lowest; step <= last && step <= highest; step++)
        if (slices_overlap((struct slice){a.of, a.rank, a.start + step * stride}, b))
            return true;
    return false;
}

bool footprints_overlap(const struct footprint *a, const struct footprint *b)
{
    int64_t distance = (int64_t)((uintptr_t)b->base - (uintptr_t)a->base);
    return a->width && b->width &&
           slices_overlap((struct slice){a, a->rank, 0}, (struct slice){b, b->rank, distance});
}
