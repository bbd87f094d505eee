/* Totals of where the time went, which are printed at the end. */
#ifndef BERTH_SCHEDULER_TRACE_SUMMARY_H
#define BERTH_SCHEDULER_TRACE_SUMMARY_H

#include "scheduler/trace/activity.h"

struct scheduler;
struct summary;

berth_status summary_new(struct scheduler *scheduler, struct summary **summary);

/* For an activity that is over. `task` is null for a copy. */
void summary_add(struct summary *summary, const struct activity *activity, const berth_task *task);

void summary_eviction(struct summary *summary, int device);
void summary_memory(struct summary *summary);

/* Prints it to stderr, if the context did anything, and frees it. Null is ignored. */
void summary_close(struct summary *summary, uint64_t left_out);

#endif
