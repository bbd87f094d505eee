/* A context is a scheduler, and the side of it that callers hold.
 *
 * The submission lock may be held while taking the scheduler's, never the other way round. */
#ifndef BERTH_RUNTIME_CONTEXT_H
#define BERTH_RUNTIME_CONTEXT_H

#include "runtime/claims.h"
#include "scheduler/scheduler.h"

struct berth_context {
    struct scheduler scheduler;
    struct cluster *cluster; /* null unless it spans ranks */
    uint64_t copy_budget;
    unsigned fork_count; /* as it was made */
    char gap[CACHE_LINE];

    struct lock submission; /* guards the next six, and the sending side of the inbox */
    struct list data;       /* that the caller has not destroyed */
    struct list unsettled;  /* data whose home may be stale once their tasks have run */
    struct list open_reductions;
    struct list recordings;
    atomic_bool closing;      /* all data have been destroyed, by the context's destruction */
    struct queue graveyard;   /* data released since, which callbacks may yet name */
    struct list dead_tilings; /* likewise */
    struct claims claims;
    _Atomic uint64_t data_defined;
    _Atomic uint64_t open_recordings;
    _Atomic uint64_t tasks_replayed; /* by launches, but for loops on a device */
};

/* `network` may be null. The context has not joined it, and has no cluster. */
berth_status context_create(const berth_context_desc *desc, size_t desc_size,
                            const berth_network *network, berth_context **context);

/* The child of a fork has none of the context's threads, and its locks may be held for good. */
static inline berth_status context_check_process(const berth_context *context)
{
    if (context->fork_count != fork_count)
        return FAIL(BERTH_ERROR_DEADLOCK, "the child of a fork cannot use its parent's context");
    return BERTH_OK;
}

/* Refuses a blocking call from a body or a callback. */
berth_status check_may_block(const berth_context *context, const char *function);

/* Refuses new work after a fault, or from a callback that the context's destruction runs. */
static inline berth_status context_check_usable(berth_context *context)
{
    TRY(context_check_process(context));
    if (context->closing)
        return FAIL(BERTH_ERROR_INVALID, "the context is being destroyed");
    return scheduler_check_fault(&context->scheduler);
}

/* Refuses a function that has no meaning across ranks. */
berth_status context_check_alone(const berth_context *context, const char *function);

berth_status context_check_rank(const berth_context *context, int64_t rank);
berth_status context_check_device(const berth_context *context, int device);
berth_status context_check_devices(const berth_context *context, uint64_t devices);
berth_status context_check_managed(const berth_context *context);

/* The context's device that a caller's stream belongs to. `capturing` is as for inspect_stream. */
berth_status context_stream_gpu(berth_context *context, berth_stream stream, bool *capturing,
                                struct gpu **gpu);

#endif
