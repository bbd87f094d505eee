/* Takes an instance from its datum, and saves what no other holds. */
#ifndef BERTH_SCHEDULER_EVICTION_H
#define BERTH_SCHEDULER_EVICTION_H

#include "scheduler/scheduler.h"

/* One step towards that. If it lets go of the lock, it has only stocked some cache, and the victim
 * must be chosen again. BERTH_NOT_READY, with the obstacle set, if the job must wait.
 *
 * `wanted` are the devices on which the job needs room, the victim's among them. The value goes to
 * none of those, where the job would only free its new block again. */
berth_status evict(struct scheduler *scheduler, const struct job *job, struct instance *victim,
                   uint64_t wanted);

#endif
