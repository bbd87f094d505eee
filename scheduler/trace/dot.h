/* The task graph, in Graphviz's language. */
#ifndef BERTH_SCHEDULER_TRACE_DOT_H
#define BERTH_SCHEDULER_TRACE_DOT_H

#include "scheduler/task.h"
#include "support/spool.h"

#define DOT_ENDING "}\n"

void dot_begin(struct spool *spool);

/* `device` is ON_ANY_DEVICE for a task that ran nowhere. */
void dot_node(struct spool *spool, uint64_t node, const berth_task *task, int device);
void dot_edge(struct spool *spool, uint64_t from, uint64_t to, bool carries_value);
void dot_failure(struct spool *spool, uint64_t node, const char *message, bool ran);
void dot_admit_gaps(struct spool *spool, uint64_t count);

#endif
