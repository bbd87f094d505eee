/* Logical data that own a buffer. */
#include "runtime/context.h"
#include "runtime/shape.h"
#include "support/heap.h"

#include <inttypes.h>
#include <stdlib.h>

static void free_buffer(void *buffer)
{
    berth_buffer_destroy(buffer);
    free(buffer);
}

static berth_status check_fit(const berth_context *context, const berth_buffer *buffer,
                              berth_shape shape)
{
    uint64_t bytes;
    uint64_t span;
    TRY(shape_resolve(&shape, &bytes, &span));
    if (span > buffer->bytes)
        return FAIL(BERTH_ERROR_INVALID,
                    "the shape spans %" PRIu64 " bytes, but the buffer has %" PRIu64, span,
                    buffer->bytes);
    if (buffer->resource && buffer->resource->machine != context->scheduler.machine)
        return FAIL(BERTH_ERROR_INVALID, "the buffer belongs to another machine than the context");
    return BERTH_OK;
}

berth_status berth_data_adopt(berth_context *context, berth_buffer *buffer, berth_shape shape,
                              berth_data **data)
{
    REQUIRE(context);
    REQUIRE(buffer);
    TRY(check_fit(context, buffer, shape));
    TRY(io_threads_start(&context->scheduler));
    bool in_stream =
        buffer->address && context->scheduler.devices && resource_is_ordered(buffer->resource);
    if (in_stream) {
        /* So that a default stream means that of the buffer's device. */
        TRY(resource_enter(buffer->resource));
        berth_status status = berth_context_after(context, buffer->stream);
        resource_leave(buffer->resource);
        TRY(status);
    }

    berth_buffer *owned = heap_allocate(sizeof *owned);
    if (!owned)
        return NO_HEAP("a datum");
    *owned = *buffer;
    /* It is freed after all its uses, on a stream that cannot have been destroyed. */
    owned->stream = NULL;
    berth_data_desc desc = {.shape = shape,
                            .memory = buffer->address,
                            .write_back = BERTH_OFF,
                            .release = free_buffer,
                            .user = owned};
    berth_status status = berth_data_define(context, &desc, data);
    if (status != BERTH_OK) {
        free(owned);
        return status;
    }
    (*data)->slow_release = true;
    *buffer = (berth_buffer){0};
    return BERTH_OK;
}
