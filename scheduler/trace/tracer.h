/* The tracer's own state. Records go out as soon as they are complete, so its memory is bounded by
 * the work in flight and the data that are alive.
 *
 *   events.c -+- timers.c, activity.c ----- when it ran ----+- timeline.c, summary.c
 *             +- lineage.c ---------------- what it followed +- dot.c */
#ifndef BERTH_SCHEDULER_TRACE_TRACER_H
#define BERTH_SCHEDULER_TRACE_TRACER_H

#include "scheduler/scheduler.h"
#include "scheduler/trace/dot.h"
#include "scheduler/trace/lineage.h"
#include "scheduler/trace/summary.h"
#include "scheduler/trace/timeline.h"
#include "scheduler/trace/timers.h"

struct tracer {
    /* Fixed. Each output is null unless it was asked for. */
    struct scheduler *scheduler;
    double origin; /* by the machine's clock */
    struct timeline_file *timeline;
    struct spool *dot;
    struct summary *summary;
    struct timers *timers; /* by device, if any output needs times */
    bool nvtx;

    /* Guarded by the scheduler's lock. */
    struct map activities; /* by task */
    struct lineage lineage;
    uint64_t nodes;
    uint64_t left_out;
};

static inline double tracer_now(const struct tracer *tracer)
{
    return machine_now(tracer->scheduler->machine) - tracer->origin;
}

#endif
