/* Buffers: sole owners of one block from a resource. They need no context, and track nothing.
 *
 * A buffer on a stream-ordered resource retains a stream, which must outlive its block. A function
 * that ends in `_on` works on the stream it is given, which the buffer then retains; its plain twin
 * uses the retained one. Nothing orders the old stream before the new: see berth/stream.h. A
 * default stream means that of the resource's device.
 *
 * A buffer on a synchronous resource has no stream, and refuses one with BERTH_ERROR_UNSUPPORTED.
 * Its functions may block, and all work on its block must have finished before it is freed.
 *
 * Contents start uninitialised. A failed call changes nothing, except where its contract says so,
 * and except that a block whose free meets BERTH_ERROR_DEVICE_FAULT is given up. Only one thread at
 * a time may change a buffer. */
#ifndef BERTH_BUFFER_H
#define BERTH_BUFFER_H

#include <berth/resource.h>
#include <berth/view.h>

/* Read the fields freely, but change them only through the functions. A zeroed buffer is empty and
 * has no resource. This struct never grows. */
typedef struct berth_buffer {
    void *address BERTH_ZERO;            /* null if there is no block */
    uint64_t bytes BERTH_ZERO;           /* in use */
    uint64_t capacity BERTH_ZERO;        /* the block's bytes */
    uint64_t element_size BERTH_ZERO;    /* the unit of counts */
    berth_resource *resource BERTH_ZERO; /* retained */
    berth_stream stream BERTH_ZERO;
    berth_place preferred BERTH_ZERO; /* where a managed buffer's pages belong; else affine */
} berth_buffer;

static inline uint64_t berth_buffer_count(const berth_buffer *buffer)
{
    return buffer->bytes ? buffer->bytes / buffer->element_size : 0;
}

static inline berth_view berth_buffer_view(const berth_buffer *buffer)
{
    return berth_view_of(buffer->address, buffer->bytes);
}

static inline berth_const_view berth_buffer_const_view(const berth_buffer *buffer)
{
    return berth_const_view_of(buffer->address, buffer->bytes);
}

/* These overwrite `buffer` without reading it. A count of zero allocates nothing. Without a stream
 * the memory can be used at once: an ordered resource is given the default stream, and the call
 * blocks until that has finished. */
BERTH_API berth_status berth_buffer_create(berth_resource *resource, uint64_t count,
                                           uint64_t element_size, berth_buffer *buffer);
BERTH_API berth_status berth_buffer_create_on(berth_resource *resource, uint64_t count,
                                              uint64_t element_size, berth_stream stream,
                                              berth_buffer *buffer);

typedef struct berth_managed_desc {
    berth_machine *machine BERTH_ZERO;
    uint64_t count BERTH_ZERO;
    uint64_t element_size BERTH_ZERO;
    uint64_t capacity BERTH_ZERO;     /* in elements; at least `count` is taken */
    berth_place preferred BERTH_ZERO; /* the host, by default, or a device */
    /* Off by default. Starts moving the pages to `preferred`, on `stream`, which is not kept. */
    berth_switch prefetch BERTH_ZERO;
    uint32_t reserved BERTH_ZERO; /* zero */
    berth_stream stream BERTH_ZERO;
} berth_managed_desc;

BERTH_API berth_status berth_buffer_create_managed_sized(const berth_managed_desc *desc,
                                                         size_t desc_size, berth_buffer *buffer);

/* A synchronous buffer of managed memory. It keeps its block when resized within its capacity, and
 * each block that it gets is advised to prefer the same place. */
static inline berth_status berth_buffer_create_managed(const berth_managed_desc *desc,
                                                       berth_buffer *buffer)
{
    return berth_buffer_create_managed_sized(desc, sizeof *desc, buffer);
}

/* Frees the block, releases the resource and zeroes the buffer. Null is ignored. */
BERTH_API berth_status berth_buffer_destroy(berth_buffer *buffer);

/* Frees the block, and keeps the resource, the element size and the stream for another. */
BERTH_API berth_status berth_buffer_reset(berth_buffer *buffer);
BERTH_API berth_status berth_buffer_reset_on(berth_buffer *buffer, berth_stream stream);

/* Issues nothing and waits for nothing. */
BERTH_API berth_status berth_buffer_set_stream(berth_buffer *buffer, berth_stream stream);

/* Allocates exactly, copies the shorter of the two lengths and frees the old block. Resizing to
 * the same count keeps the block. */
BERTH_API berth_status berth_buffer_resize(berth_buffer *buffer, uint64_t count);
BERTH_API berth_status berth_buffer_resize_on(berth_buffer *buffer, uint64_t count,
                                              berth_stream stream);

/* Makes a stream-ordered buffer a scratch block of `count` elements, which never shrinks. If the
 * capacity is too small, it frees the block and then allocates exactly; the contents are lost, and
 * if the allocation fails the buffer is left empty, retaining `stream`. */
BERTH_API berth_status berth_buffer_reserve_discard(berth_buffer *buffer, uint64_t count,
                                                    berth_stream stream);

/* Destroys `to`, on its own stream, then gives it all that `from` has and zeroes `from`. Moving a
 * buffer to itself does nothing. */
BERTH_API berth_status berth_buffer_move(berth_buffer *to, berth_buffer *from);

static inline void berth_buffer_swap(berth_buffer *a, berth_buffer *b)
{
    berth_buffer held = *a;
    *a = *b;
    *b = held;
}

/* Whether a clone blocks until its stream has finished. An empty clone never does. */
typedef enum berth_clone_wait BERTH_ENUM {
    BERTH_CLONE_WAIT_IF_HOST = 0, /* if the host can read the clone: pageable, pinned or managed */
    BERTH_CLONE_NO_WAIT = 1,      /* though a pageable end may still make the driver block */
    BERTH_CLONE_WAIT = 2
} berth_clone_wait;

/* A deep copy in memory from `resource`, or with null from the source's, made on `stream` whatever
 * the tiers. An ordered clone retains the stream. `clone` is overwritten without being read.
 *
 * The caller orders earlier writes to the source before the stream. Unless the call waited, the
 * source must also live until the copy ends; a pageable one, or an ordered one that retains the
 * same stream, may be destroyed at once. */
BERTH_API berth_status berth_buffer_clone_on(const berth_buffer *source, berth_resource *resource,
                                             berth_stream stream, berth_clone_wait wait,
                                             berth_buffer *clone);

/* The same on the source's stream, or the default one if it has none. It waits if the host can
 * read the clone, or if the clone is synchronous. Between devices, an ordered clone cannot keep
 * the source's stream: it gets its own device's default one, and the call waits for both. */
BERTH_API berth_status berth_buffer_clone(const berth_buffer *source, berth_resource *resource,
                                          berth_buffer *clone);

#endif
