/* Copying and comparing tasks that have been built, but not admitted. They have no team, opening or
 * lengths, and their arguments are at most MOST_REPLAYED_ARGS bytes. */
#ifndef BERTH_SCHEDULER_REPLAY_LIKENESS_H
#define BERTH_SCHEDULER_REPLAY_LIKENESS_H

#include "scheduler/task.h"

/* Whether a task that has been built is such a one, and runs on a device in one of Berth's streams.
 */
bool task_suits_graphs(const berth_task *task);

/* A block of the heap, or null. Accesses that commuted keep the program's order in it. */
berth_task *task_clone(const berth_task *task);

/* Never zero, and the same for tasks that are alike. */
uint32_t task_signature(const berth_task *task);

/* Whether either can stand in for the other. */
bool tasks_are_alike(const berth_task *a, const berth_task *b);

#endif
