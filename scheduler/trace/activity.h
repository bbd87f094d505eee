/* The tracer's record of one task or copy. It lasts while the work is under way, and then for as
 * long as an arrow may yet start from it. */
#ifndef BERTH_SCHEDULER_TRACE_ACTIVITY_H
#define BERTH_SCHEDULER_TRACE_ACTIVITY_H

#include "scheduler/errand.h"
#include "scheduler/task.h"
#include "support/vector.h"

/* Where something ran. */
struct track {
    uint8_t sort;     /* an enum track_sort */
    int8_t device;    /* or ON_HOST */
    uint8_t from, to; /* a link's memories */
    uint32_t index;   /* the lane, the worker, or else the row */
};

enum track_sort {
    TRACK_NONE, /* it did not run, or is not a thing that runs */
    TRACK_STREAM,
    TRACK_LINK,
    TRACK_WORKER,
    TRACK_EVICTIONS,
    /* Work on these may overlap, so they have as many rows as it takes. */
    TRACK_FILES,
    TRACK_NETWORK,
    TRACK_CALLERS
};

/* Where the timeline has drawn an activity. */
struct slice {
    uint32_t process, thread; /* zero if it has not */
    uint64_t begin, end;      /* in nanoseconds */
};

/* A task that only had to come first may overlap its follower, if the two use different copies. */
struct leader {
    struct activity *activity;
    bool gave_value;
};

struct follower {
    struct slice slice;
    bool took_value;
};

struct activity {
    struct tracer *tracer;
    const char *name; /* good until it has ended */
    struct track track;

    /* These belong to whoever does the work, until that is over. */
    double begin, end;   /* in seconds from the tracer's origin; NAN if unknown */
    struct timer *timer; /* if a device keeps the time */
    bool strays;         /* it may end on another thread, or out of turn */
    uint64_t range;      /* NVTX's, if so */

    /* Guarded by the scheduler's lock. */
    bool over; /* it has its slice, or never will */
    uint32_t references;
    uint64_t node; /* its number in the graph; for a launch, its first task's */
    struct slice slice;
    VECTOR(struct leader) leaders;     /* all of which ran */
    VECTOR(struct follower) followers; /* that were over first */
    uint32_t rank;                     /* among the leaders of its latest follower */

    struct freight *freight; /* for a copy */
};

enum {
    FREIGHT_NAME_BYTES = 256
};

struct freight {
    enum copy_cause cause;
    uint64_t bytes;
    char datum[FREIGHT_NAME_BYTES];
    char task[FREIGHT_NAME_BYTES]; /* that it is for, or empty */
};

/* Null, and counted as left out, if memory has run out. */
struct activity *activity_new(struct tracer *tracer, const char *name, struct track track);

static inline struct activity *activity_share(struct activity *activity)
{
    activity->references++;
    return activity;
}

void activity_drop(struct activity *activity);

/* Notes a leader, once. One that did not run stands for its own leaders. */
void activity_follow(struct activity *activity, struct leader leader);
void activity_forget_leaders(struct activity *activity);

/* "task" for the caller's, "lease", "box copy", "replay", "network", or "own" for a body of
 * Berth's. */
const char *task_category(const berth_task *task);

/* The datum that it is known by: the first that it writes, or a lease's or a parcel's. May be null.
 */
static inline const berth_data *task_subject(const berth_task *task)
{
    return task->lease || task->job.type == JOB_PARCEL ? task->accesses->data
                                                       : task_first_output(task);
}

/* "device 3", "host" and so on, good until the calling thread's next call. */
const char *place_label(memory_id memory);

#endif
