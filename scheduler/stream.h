/* Planning work in streams. Nothing here calls the driver: operations go to each device's outbox,
 * and its dispatcher issues them in that order. */
#ifndef BERTH_SCHEDULER_STREAM_H
#define BERTH_SCHEDULER_STREAM_H

#include "places/copy.h"
#include "scheduler/task.h"

struct scheduler;

struct stream {
    /* Ticks, with settled <= reached <= planned. */
    uint64_t planned; /* of its last operation */
    uint64_t reached; /* the host has seen it get this far */
    uint64_t settled; /* and its tasks have retired this far, so their outcome is known */

    uint64_t needed; /* while it is among the scheduler's needs */
    struct stream *next_needed;
    uint64_t *awaited; /* by stream index: how far this one has been made to wait for that one */

    struct gpu *gpu;
    unsigned lane;
    unsigned index;
    double load; /* estimated seconds of the tasks or copies in flight */
    struct venue venue;
    _Atomic(const struct venue *) current; /* the issuer's: where its operations go at present */
    struct list markers;
    struct queue in_flight;
    struct job_queue parked; /* keyed by the tick that each waits for */
    struct link held;        /* while its next task to retire waits for doubts to clear */
};

static inline CUstream stream_handle(const struct stream *stream)
{
    const struct venue *venue = stream->current;
    return venue->stream;
}

/* For a stream that the stamp names. */
static inline bool stream_has_settled(const struct stream *stream, struct stamp stamp)
{
    return stream->settled >= min_u64(stamp_tick(stamp), stream->planned);
}

/* An event, and the point in a stream that it marks. */
struct marker {
    struct link link; /* in its stream, and then among its device's spares */
    struct gpu *gpu;
    CUevent event; /* made at first use, and kept */
    uint64_t tick;
    double issued_at;
    double load;        /* of the copy that it follows */
    struct gpu *sender; /* if that is between devices */
    uint32_t holds;     /* its stream's, and one for each wait not yet issued */
    bool issued;
    bool recorded; /* false if the issuer had to wait for the stream instead */
};

struct op {
    struct node node;
    enum op_type {
        OP_WAIT,
        OP_RECORD,
        OP_LAUNCH,
        OP_COPY,
        OP_MIGRATE
    } type;
    struct stream *stream;
    struct activity *activity; /* if it is traced */
    union {
        struct marker *marker;
        struct {
            berth_task *task;
            struct failure *failure;
            struct lap *lap; /* the issuer's: if it is timed on the device */
            double *seconds; /* and on the host */
        } launch;
        struct {
            struct box_copy box;
            uint64_t tick;
            memory_id to, from;
            CUcontext to_context, from_context; /* null unless the copy must name them */
        } copy;
        struct {
            void *address;
            uint64_t bytes;
        } migrate;
    };
};

/* Whether the host knows that all of it has finished, and with what outcome. */
bool stamp_settled(const struct scheduler *scheduler, struct stamp stamp);

/* Joins, but first forgets what has settled if the stamp would otherwise widen. */
static inline void stamp_extend(const struct scheduler *scheduler, struct stamp *stamp,
                                struct stamp more)
{
    /* With no branch on whether it is empty, which nothing predicts. */
    bool widens = (stamp->devices != 0) & !stamp_has_streams_of(*stamp, more);
    *stamp = widens && stamp_settled(scheduler, *stamp) ? more : stamp_join(*stamp, more);
}

/* The needs are what the next operation must follow. They are gathered, and then met in one of
 * the ways below, without letting go of the lock. A null job needs nothing to begin with. */
void needs_begin(struct scheduler *scheduler, const struct job *job);
void needs_add(struct scheduler *scheduler, struct stamp stamp);

/* Makes the stamp a need of every job that is admitted from now on. */
void needs_add_from_now_on(struct scheduler *scheduler, struct stamp stamp);

/* For work on the host. BERTH_NOT_READY, with the obstacle set, unless all have settled. */
berth_status needs_check_on_host(struct scheduler *scheduler);
berth_status stamp_check_on_host(struct scheduler *scheduler, struct stamp stamp);

/* For work in streams. BERTH_NOT_READY if one is a copy by a CPU. Otherwise it reserves what it
 * takes to meet them `times` over, with two markers each time, and `more_ops` operations, so that
 * nothing after it can fail. */
berth_status needs_check_in_streams(struct scheduler *scheduler, size_t times, size_t more_ops);

static inline berth_status needs_check_in_stream(struct scheduler *scheduler, size_t more_ops)
{
    return needs_check_in_streams(scheduler, 1, more_ops);
}

/* Makes sure of that many operations and markers. */
berth_status streams_reserve(struct scheduler *scheduler, size_t ops, size_t markers);

/* BERTH_NOT_READY if one is behind a backlog of copies. A task that waited for that in a stream
 * would hold up all that follow it there, whose data may have come long before. */
berth_status needs_check_arrivals(struct scheduler *scheduler);

/* The same for a backlog of kernels, which would hold up the copies in a stream likewise. */
berth_status needs_check_kernels(struct scheduler *scheduler);

void needs_meet_in(struct scheduler *scheduler, struct stream *stream);

/* Gives the waits to whoever will issue them on a stream that is not Berth's. */
void needs_hand_over(struct scheduler *scheduler, struct queue *waits);

/* These use what was reserved. */
struct op *op_new(struct scheduler *scheduler, enum op_type type);
struct marker *marker_new(struct scheduler *scheduler, struct gpu *gpu);
void stream_enqueue(struct stream *stream, struct op *op);
struct marker *stream_mark(struct scheduler *scheduler, struct stream *stream);

/* Counts what was just enqueued as the stream's latest operation. */
struct stamp stream_tick(struct scheduler *scheduler, struct stream *stream);

/* Marks the end of each of the device's streams that has grown since its last marker. */
void streams_mark_all(struct scheduler *scheduler, struct gpu *gpu);

void marker_drop(struct marker *marker);

#endif
