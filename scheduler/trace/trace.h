/* What the scheduler tells the tracer, which is null unless some output is asked for. Callers test
 * that, so tracing that is off costs a branch. They hold the lock, unless a function says
 * otherwise.
 *
 * Nothing here fails or changes a result. What there is no memory or event for is left out, and
 * counted. */
#ifndef BERTH_SCHEDULER_TRACE_TRACE_H
#define BERTH_SCHEDULER_TRACE_TRACE_H

#include "scheduler/scheduler.h"
#include "scheduler/transfer.h"

/* Call these two without the lock: before any thread starts, and after the last has ended. The
 * second reports what could not be written. */
berth_status trace_open(struct scheduler *scheduler, const struct trace_options *options);
berth_status trace_close(struct scheduler *scheduler);

/* Brings the files up to date. */
void trace_flush(struct tracer *tracer);

/* As the device is opened: without the lock, and with its context current. */
void trace_device_opened(struct gpu *gpu);

/* A task is about to run, and the result is for activity_begin and activity_end. It may be null. */
struct activity *trace_launch(struct stream *stream, const berth_task *task);
struct activity *trace_worker_body(struct tracer *tracer, const berth_task *task, unsigned worker);
struct activity *trace_file_body(struct tracer *tracer, const berth_task *task);
struct activity *trace_parcel(struct tracer *tracer, const berth_task *task);
struct activity *trace_opening(struct tracer *tracer, const berth_task *task);

/* For an open task on a device: it has ended, and the stream's latest tick stands for it. */
void trace_opening_followed(struct stream *follower, struct activity *activity);

/* For every task, whether or not it ran. */
void trace_issued(struct tracer *tracer, const berth_task *task);
void trace_retired(struct tracer *tracer, const berth_task *task);

/* A copy has just been given the stream's latest tick. The second follows once it is in the stream,
 * or has been made by a CPU. */
struct activity *trace_copy(struct stream *stream, const struct journey *journey,
                            const struct leg *leg);
void trace_copy_issued(struct activity *activity);

/* By whoever begins and ends the work, without the lock. On a device, its context must be current.
 * The stream is ignored for work on the host, and so is a null activity. */
void activity_mark_begin(struct activity *activity, CUstream stream);
void activity_mark_end(struct activity *activity, CUstream stream);

/* Calls one of those two with the device, if there is one, made current. */
typedef void activity_edge(struct activity *activity, CUstream stream);
void activity_mark_on(struct device *device, activity_edge *edge, struct activity *activity,
                      CUstream stream);

static inline void activity_begin(struct activity *activity, CUstream stream)
{
    if (activity)
        activity_mark_begin(activity, stream);
}

static inline void activity_end(struct activity *activity, CUstream stream)
{
    if (activity)
        activity_mark_end(activity, stream);
}

/* For the dispatcher, before it retires anything up to that tick. Lets go of the lock. */
void trace_stream_reached(struct stream *stream, uint64_t tick);

void trace_eviction(struct tracer *tracer, const struct instance *victim);
void trace_memory(struct tracer *tracer);
void trace_datum_gone(struct tracer *tracer, const berth_data *data);

#endif
