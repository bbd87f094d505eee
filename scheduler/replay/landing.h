/* What a launch comes to, once it has run. A failure that is found only then spoils just what it
 * would have with no replay: it is traced through the steps, cell by cell. */
#ifndef BERTH_SCHEDULER_REPLAY_LANDING_H
#define BERTH_SCHEDULER_REPLAY_LANDING_H

#include "scheduler/task.h"

struct scheduler;

/* Counts its work and passes on its steps' failures. A loop fails as one task, so this returns its
 * failure, if it has one of its own. */
struct failure *launch_land(struct scheduler *scheduler, berth_task *task);

/* For a launch in flight that may have read what the writer with that tick wrote. */
void launch_note_failed_writer(berth_task *task, uint64_t tick, struct failure *failure);

#endif
