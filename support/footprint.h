/* The bytes that a strided array occupies: rows of `width` bytes, repeated along outer axes. */
#ifndef BERTH_SUPPORT_FOOTPRINT_H
#define BERTH_SUPPORT_FOOTPRINT_H

#include <berth/shape.h>

/* Strides are in bytes, and each clears the axes before it. */
struct footprint {
    char *base;
    uint64_t width;
    unsigned rank;
    uint64_t extent[BERTH_MAX_RANK];
    uint64_t stride[BERTH_MAX_RANK];
};

static inline struct footprint footprint_linear(const void *base, uint64_t bytes)
{
    return (struct footprint){.base = (char *)base, .width = bytes};
}

/* Adds an outer axis, folding it into the one before where that leaves no gap. */
void footprint_add_axis(struct footprint *footprint, uint64_t extent, uint64_t stride);

/* The bytes occupied, and the distance from the first of them to just past the last. */
uint64_t footprint_bytes(const struct footprint *footprint);
uint64_t footprint_span(const struct footprint *footprint);

/* Whether the two share a byte. Exact: interleaved tiles of one matrix do not. */
bool footprints_overlap(const struct footprint *a, const struct footprint *b);

#endif
