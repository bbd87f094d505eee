/* When a device began and ended each activity, by the host's clock.
 *
 * CUDA gives only the time between two events, as a float. So all are measured from an anchor,
 * which is moved up often enough to keep their precision. The two clocks also drift apart; but no
 * work begins before it is enqueued, or ends after it is seen to have, and that keeps them
 * together. */
#ifndef BERTH_SCHEDULER_TRACE_TIMERS_H
#define BERTH_SCHEDULER_TRACE_TIMERS_H

#include "scheduler/stream.h"
#include "scheduler/trace/activity.h"

enum edge {
    EDGE_BEGIN,
    EDGE_END,
    EDGES
};

struct timer {
    struct node node;
    struct driver *driver;
    struct activity *activity;
    uint64_t tick;
    CUevent events[EDGES]; /* made at first use, and kept */
    bool recorded[EDGES];
};

/* Those of one device. */
struct timers {
    /* Its dispatcher's. */
    CUevent anchor;
    double anchored_at;

    /* Guarded by the scheduler's lock. */
    struct queue running[LANES];
    struct queue spares;
};

/* Without the lock, and with the device's context current. It waits for an idle stream. */
void timers_anchor(struct timers *timers, const struct tracer *tracer, CUstream stream);

/* Gives the activity a timer, unless memory has run out. */
bool timers_lend(struct timers *timers, struct driver *driver, struct activity *activity);

/* The stream's latest tick stands for the activity, which has a timer. */
void timers_expect(struct timers *timers, const struct stream *stream, struct activity *activity);

/* Without the lock. A failure leaves the activity's times unknown. */
void timer_click(struct timer *timer, enum edge edge, CUstream stream);

/* Sets the times of the stream's activities up to that tick, and passes each to `done`. Lets go of
 * the lock. */
void timers_read(struct timers *timers, const struct stream *stream, uint64_t tick,
                 void (*done)(struct activity *activity));

/* None may be running. */
void timers_destroy(struct timers *timers, struct driver *driver);

#endif
