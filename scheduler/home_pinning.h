/* Registering a datum's pageable home, if it asks for that: whole, at its first use on a device,
 * and under the context's cap. Where that cannot be done, its copies are staged as usual. */
#ifndef BERTH_SCHEDULER_HOME_PINNING_H
#define BERTH_SCHEDULER_HOME_PINNING_H

#include "scheduler/datum.h"

struct scheduler;

/* For a datum that is PIN_WANTED and has an instance on some device; this one is open. These let go
 * of the lock. */
void home_pin(struct scheduler *scheduler, berth_data *data, int device);

/* For one whose home nothing uses any more. */
void home_unpin(struct scheduler *scheduler, berth_data *data);

#endif
