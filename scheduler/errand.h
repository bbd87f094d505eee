/* For whom a copy is made, and why. */
#ifndef BERTH_SCHEDULER_ERRAND_H
#define BERTH_SCHEDULER_ERRAND_H

#include "scheduler/job.h"

enum copy_cause {
    COPY_FETCH,
    COPY_PREFETCH,
    COPY_EVICTION,
    COPY_WRITE_BACK,
    COPY_BROADCAST,
    COPY_HALO,
    COPY_BOX,
    COPY_CAUSES
};

struct errand {
    const struct job *job; /* may be null */
    enum copy_cause cause;
};

static inline const char *copy_cause_name(enum copy_cause cause)
{
    static const char *const names[] = {
        [COPY_FETCH] = "fetch",         [COPY_PREFETCH] = "prefetch",
        [COPY_EVICTION] = "eviction",   [COPY_WRITE_BACK] = "write-back",
        [COPY_BROADCAST] = "broadcast", [COPY_HALO] = "halo",
        [COPY_BOX] = "box copy"};
    return names[cause];
}

#endif
