/* The timeline, in the JSON of Chrome's trace events, which Perfetto reads. The host and each
 * device are processes there, and tracks are their threads. Times are seconds from the tracer's
 * origin. */
#ifndef BERTH_SCHEDULER_TRACE_TIMELINE_H
#define BERTH_SCHEDULER_TRACE_TIMELINE_H

#include "scheduler/trace/activity.h"
#include "support/map.h"
#include "support/spool.h"

#define TIMELINE_ENDING "\n]}\n"

struct timeline_file {
    struct spool *spool;
    const struct scheduler *scheduler;
    struct map rows;                 /* by track */
    uint32_t links[MAX_DEVICES + 2]; /* that each process shows */
    uint64_t arrows;
    struct usage {
        uint64_t in_use, cached;
    } shown[MEMORY_COMPOSITE];
};

/* For one that is zeroed but for its spool. */
void timeline_begin(struct timeline_file *file, const struct scheduler *scheduler);

/* Draws an activity that is over, and its arrows to and from others that are. `task` is null for a
 * copy. */
void timeline_slice(struct timeline_file *file, struct activity *activity, const berth_task *task);

void timeline_eviction(struct timeline_file *file, double time, int device, const berth_data *data);

/* Draws the memories whose use has changed. */
void timeline_memory(struct timeline_file *file, double time);

void timeline_admit_gaps(struct timeline_file *file, double time, uint64_t count);

/* Frees it. Null is ignored. */
berth_status timeline_close(struct timeline_file *file);

#endif
