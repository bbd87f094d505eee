/* Takes an instance from its datum, and saves what no other holds. */
#ifndef BERTH_SCHEDULER_EVICTION_H
#define BERTH_SCHEDULER_EVICTION_H

#include "scheduler/scheduler.h"

/* One step towards that. If it lets go of the lock, it has only stocked some cache, and the victim
 * must be chosen again. BERTH_NOT_READY, with the obstacle set, if the job must wait. */
berth_status evict(struct scheduler *scheduler, const struct job *job, struct instance *victim);

#endif
