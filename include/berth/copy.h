/* Copies between any two memories: pageable, pinned, managed, or of any device or CUDA context,
 * with or without peer access. They need no Berth context and track nothing.
 *
 * A blocking function returns once the bytes have arrived. It follows the work in the legacy
 * default stream of each CUDA context whose device memory it touches or, if there is none, of the
 * one that allocated its managed memory. It follows no non-blocking stream.
 *
 * An `_async` function is ordered in the stream, which may be of any device or CUDA context. A
 * default stream is that of the current CUDA context or, with none current, of the memory's. It may
 * block if an end is pageable or both are on the host. Pageable bytes have been read when it
 * returns; others must last until the stream gets there. With no GPU it acts at once.
 *
 * Bad arguments are BERTH_ERROR_INVALID and change nothing. Among them are ends that share a byte,
 * and a range that runs past its device or managed allocation. If CUDA fails, part of the
 * destination may have been written. The caller's current CUDA context never changes. A `cpu` body
 * may call all of these. */
#ifndef BERTH_COPY_H
#define BERTH_COPY_H

#include <berth/array.h>
#include <berth/view.h>

/* Copies all of `from` to the start of `to`, which must be at least as long. */
BERTH_API berth_status berth_copy(berth_machine *machine, berth_view to, berth_const_view from);
BERTH_API berth_status berth_copy_async(berth_machine *machine, berth_view to,
                                        berth_const_view from, berth_stream stream);

/* Copy one object through typed pointers, either of which may point to device memory:
 * BERTH_COPY_VALUE(machine, &total, device_total) */
#define BERTH_COPY_VALUE(machine, to, from) \
    berth_copy(machine, berth_view_of(to, sizeof *(to)), berth_const_view_of(from, sizeof *(from)))
#define BERTH_COPY_VALUE_ASYNC(machine, to, from, stream)      \
    berth_copy_async(machine, berth_view_of(to, sizeof *(to)), \
                     berth_const_view_of(from, sizeof *(from)), stream)

/* An end of a box copy: a view with its pitches, or a CUDA array. These structs never grow. */
typedef struct berth_copy_target {
    berth_view view BERTH_ZERO;
    berth_array *array BERTH_ZERO;
    uint64_t pitch BERTH_ZERO;       /* bytes from row to row; by default the box's width */
    uint64_t slice_pitch BERTH_ZERO; /* bytes; by default `pitch` times the box's height */
    uint64_t x BERTH_ZERO;           /* where the box starts, in elements, rows and slices */
    uint64_t y BERTH_ZERO;
    uint64_t z BERTH_ZERO;
} berth_copy_target;

/* The same, but only read. */
typedef struct berth_copy_source {
    berth_const_view view BERTH_ZERO;
    const berth_array *array BERTH_ZERO;
    uint64_t pitch BERTH_ZERO;
    uint64_t slice_pitch BERTH_ZERO;
    uint64_t x BERTH_ZERO;
    uint64_t y BERTH_ZERO;
    uint64_t z BERTH_ZERO;
} berth_copy_source;

typedef struct berth_copy_desc {
    berth_copy_target to BERTH_ZERO;
    berth_copy_source from BERTH_ZERO;
    uint64_t width BERTH_ZERO;        /* in elements; zero copies nothing */
    uint64_t height BERTH_ZERO;       /* by default 1 */
    uint64_t depth BERTH_ZERO;        /* by default 1 */
    uint32_t element_size BERTH_ZERO; /* by default an array's, and else 1 */
    /* Takes the extents from the source if it is an array, and else from the destination. */
    berth_switch whole_array BERTH_ZERO;
} berth_copy_desc;

BERTH_API berth_status berth_copy_box_sized(berth_machine *machine, const berth_copy_desc *desc,
                                            size_t desc_size);
BERTH_API berth_status berth_copy_box_async_sized(berth_machine *machine,
                                                  const berth_copy_desc *desc, size_t desc_size,
                                                  berth_stream stream);

/* Copies a 2D or 3D box, which must lie within the pitches and the view or array of each end. A
 * view needs no padding after its last row. Boxes that interleave without sharing a byte may be in
 * one allocation. */
static inline berth_status berth_copy_box(berth_machine *machine, const berth_copy_desc *desc)
{
    return berth_copy_box_sized(machine, desc, sizeof *desc);
}

static inline berth_status berth_copy_box_async(berth_machine *machine, const berth_copy_desc *desc,
                                                berth_stream stream)
{
    return berth_copy_box_async_sized(machine, desc, sizeof *desc, stream);
}

#endif
