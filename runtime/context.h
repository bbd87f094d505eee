/* A context is a scheduler, and the side of it that callers hold.
 *
 * The submission lock may be held while taking the scheduler's, never the other way round. */
#ifndef BERTH_RUNTIME_CONTEXT_H
#define BERTH_RUNTIME_CONTEXT_H

#include "runtime/claims.h"
#include "scheduler/scheduler.h"

struct berth_context {
    struct scheduler scheduler;
    char gap[CACHE_LINE];

    struct lock submission; /* guards these two lists, and the sending side of the inbox */
    struct list data;       /* that the caller has not destroyed */
    struct list unsettled;  /* data whose home may be stale once their tasks have run */
    struct claims claims;
    _Atomic uint64_t data_defined;
};

/* Refuses a blocking call from a body or a callback. */
berth_status check_may_block(const char *function);

berth_status context_check_device(const berth_context *context, int device);
berth_status context_check_managed(const berth_context *context);

/* The context's device that a caller's stream belongs to. */
berth_status context_stream_gpu(berth_context *context, berth_stream stream, struct gpu **gpu);

#endif
