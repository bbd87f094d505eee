/* Words for why a memory cannot give a block. */
#ifndef BERTH_SCHEDULER_SHORTAGE_H
#define BERTH_SCHEDULER_SHORTAGE_H

#include "scheduler/scheduler.h"

/* BERTH_ERROR_OUT_OF_MEMORY, with the bytes needed and available, and who holds the rest. `refused`
 * tells that the resource had no room, rather than the budget. May let go of the lock. */
berth_status shortage_report(struct scheduler *scheduler, const struct job *job,
                             const struct sort *sort, const struct memory *memory, bool refused);

#endif
