/* Finding out where the caller's own memory, streams and current context belong. CUDA knows only
 * the GPU, so where that is split, the answer is its first part. */
#ifndef BERTH_PLACES_INSPECT_H
#define BERTH_PLACES_INSPECT_H

#include "places/machine.h"

enum memory_kind {
    MEMORY_PAGEABLE,
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_DEVICE
};

struct whereabouts {
    enum memory_kind kind;
    /* For MEMORY_DEVICE. That of a pool or a mapping has no context. */
    int device;
    CUcontext context;
};

/* Host memory counts as pinned only if one registration covers it all. */
berth_status inspect_memory(berth_machine *machine, const void *address, uint64_t bytes,
                            struct whereabouts *whereabouts);

/* For device memory with no context. Enabling peer access opens no pool and no mapping, so only
 * Berth's own pools are known to be open. */
berth_status inspect_peer_access(berth_machine *machine, const void *address, bool *is_open);

/* The device of a caller's stream, started. The stream must be in a primary context or a green one
 * of Berth's, and not capturing if `capturing` is null. A primary context means the device
 * `fallback` if that is a part of its GPU, and so does a default stream with no context current. */
berth_status inspect_stream(berth_machine *machine, berth_stream stream, int fallback,
                            bool *capturing, struct device **device);

/* The context to make current for work on a stream: the primary one, if the stream is in a green
 * context of Berth's. Null for a default stream with no context current. */
berth_status inspect_stream_context(berth_machine *machine, berth_stream stream,
                                    CUcontext *context);

/* The device of any context, primary or not. It is not started. */
berth_status inspect_context(berth_machine *machine, CUcontext context, struct device **device);

/* For what needs a context but no certain one: a started device, else the caller's current one. */
struct device *inspect_device_in_use(berth_machine *machine);

/* The primary context of that device, started. */
berth_status inspect_context_in_use(berth_machine *machine, CUcontext *context);

#endif
