/* The shape of a datum, and boxes within it. Axis 0 varies fastest, so a row-major C array lists
 * its axes in reverse. */
#ifndef BERTH_SHAPE_H
#define BERTH_SHAPE_H

#include <berth/base.h>

#define BERTH_MAX_RANK 8

/* An element type, with the fields and codes of DLPack's DLDataType. All zero: not stated. */
typedef struct berth_dtype {
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
} berth_dtype;

/* Extents from `rank` on must be zero. This struct never grows. */
typedef struct berth_shape {
    uint64_t element_size;
    uint32_t rank; /* zero: one element */
    berth_dtype dtype;
    uint64_t extent[BERTH_MAX_RANK];
    /* In elements; zero packs the axis against the one before. Each stride must clear the axes
     * before it. Strides describe wrapped memory: Berth's own instances are packed, but for the
     * margin of a tile that has a halo. */
    uint64_t stride[BERTH_MAX_RANK];
} berth_shape;

/* Part of a datum, in elements. Axes from `rank` on are taken whole, and their entries must be
 * zero. This struct never grows. */
typedef struct berth_box {
    uint64_t rank BERTH_ZERO;
    uint64_t origin[BERTH_MAX_RANK] BERTH_ZERO;
    uint64_t extent[BERTH_MAX_RANK] BERTH_ZERO;
} berth_box;

static inline berth_shape berth_shape_packed(uint64_t element_size, size_t rank,
                                             const uint64_t *extents)
{
    berth_shape shape = {element_size, (uint32_t)rank, {0, 0, 0}, {0}, {0}};
    for (size_t axis = 0; axis < rank && axis < BERTH_MAX_RANK; axis++)
        shape.extent[axis] = extents[axis];
    return shape;
}

/* A column-major matrix whose columns start `leading` elements apart, as in BLAS. */
static inline berth_shape berth_shape_matrix(uint64_t element_size, uint64_t rows, uint64_t columns,
                                             uint64_t leading)
{
    berth_shape shape = {element_size, 2, {0, 0, 0}, {rows, columns}, {1, leading}};
    return shape;
}

/* BERTH_SHAPE(double, rows, columns): a packed array of the type. */
#ifdef __cplusplus
extern "C++" template <typename... Extents>
inline berth_shape berth_detail_shape_of(uint64_t element_size, Extents... extents)
{
    const uint64_t list[] = {static_cast<uint64_t>(extents)...};
    return berth_shape_packed(element_size, sizeof...(Extents), list);
}
#define BERTH_SHAPE(type, ...) berth_detail_shape_of(sizeof(type), __VA_ARGS__)
#else
#define BERTH_SHAPE(type, ...)                                                             \
    berth_shape_packed(sizeof(type), sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t), \
                       (const uint64_t[]){__VA_ARGS__})
#endif

#endif
