/* CUDA arrays: the opaque 2D and 3D device memory behind textures and surfaces. berth_copy_box
 * moves their contents. */
#ifndef BERTH_ARRAY_H
#define BERTH_ARRAY_H

#include <berth/foreign_context.h>

typedef struct berth_array berth_array;

/* The same type as CUarray. A cudaArray_t may be cast to it and back. */
typedef struct CUarray_st *berth_cuda_array;

typedef enum berth_array_format BERTH_ENUM {
    BERTH_ARRAY_UINT8 = 0,
    BERTH_ARRAY_UINT16 = 1,
    BERTH_ARRAY_UINT32 = 2,
    BERTH_ARRAY_INT8 = 3,
    BERTH_ARRAY_INT16 = 4,
    BERTH_ARRAY_INT32 = 5,
    BERTH_ARRAY_FLOAT16 = 6,
    BERTH_ARRAY_FLOAT32 = 7
} berth_array_format;

typedef struct berth_array_desc {
    berth_machine *machine BERTH_ZERO;
    berth_cuda_context cuda_context BERTH_ZERO; /* by default the primary one of `device` */
    int32_t device BERTH_ZERO;
    berth_array_format format BERTH_ZERO;
    uint32_t channels BERTH_ZERO;    /* in an element: 1, 2 or 4; by default 1 */
    berth_switch surface BERTH_ZERO; /* kernels may write it through a surface; off by default */
    uint64_t width BERTH_ZERO;       /* in elements */
    uint64_t height BERTH_ZERO;
    uint64_t depth BERTH_ZERO; /* zero for a 2D array */
} berth_array_desc;

typedef struct berth_array_info {
    berth_cuda_array cuda_array;
    berth_cuda_context cuda_context;
    int32_t device;
    berth_array_format format;
    uint32_t channels;
    uint32_t element_size;
    uint64_t width, height, depth; /* as in the descriptor */
    uint64_t bytes;                /* of all its elements */
} berth_array_info;

BERTH_API berth_status berth_array_create_sized(const berth_array_desc *desc, size_t desc_size,
                                                berth_array **array);
BERTH_API berth_status berth_array_query_sized(const berth_array *array, berth_array_info *info,
                                               size_t info_size);

/* The contents start undefined. BERTH_ERROR_NO_DEVICE with no GPU. May block. */
static inline berth_status berth_array_create(const berth_array_desc *desc, berth_array **array)
{
    return berth_array_create_sized(desc, sizeof *desc, array);
}

/* Borrows an array that the caller made in that context. BERTH_ERROR_UNSUPPORTED unless it is one
 * that a descriptor could describe. */
BERTH_API berth_status berth_array_wrap(berth_machine *machine, berth_cuda_context cuda_context,
                                        berth_cuda_array cuda_array, berth_array **array);

static inline berth_status berth_array_query(const berth_array *array, berth_array_info *info)
{
    return berth_array_query_sized(array, info, sizeof *info);
}

/* Call it once all work on the array has finished, and before the machine goes. A borrowed array
 * stays the caller's. May block. Null is ignored. */
BERTH_API berth_status berth_array_destroy(berth_array *array);

#endif
