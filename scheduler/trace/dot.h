/* The task graph, in Graphviz's language. */
#ifndef BERTH_SCHEDULER_TRACE_DOT_H
#define BERTH_SCHEDULER_TRACE_DOT_H

#include "scheduler/task.h"
#include "support/journal.h"

#define DOT_ENDING "}\n"

void dot_begin(struct journal *journal);

/* `device` is ON_ANY_DEVICE for a task that ran nowhere. */
void dot_node(struct journal *journal, uint64_t node, const berth_task *task, int device);
void dot_edge(struct journal *journal, uint64_t from, uint64_t to, bool carries_value);
void dot_failure(struct journal *journal, uint64_t node, const char *message, bool ran);
void dot_admit_gaps(struct journal *journal, uint64_t count);

#endif
