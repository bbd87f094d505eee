/* Gives data their instances, evicting what it must.
 *
 * Functions that take a job may let go of the lock, and return BERTH_NOT_READY with the obstacle
 * set when the job must wait. Calling them again takes up where they stopped. */
#ifndef BERTH_SCHEDULER_INSTANCES_H
#define BERTH_SCHEDULER_INSTANCES_H

#include "scheduler/memory.h"

/* The devices that it competes for room on: none, unless it is one of Berth's own. */
static inline uint64_t instance_devices(const struct instance *instance)
{
    return instance->shelf ? instance->shelf->sort.devices : 0;
}

/* Makes sure that the datum has an instance in the memory. */
berth_status instance_ensure(struct scheduler *scheduler, const struct job *job, berth_data *data,
                             memory_id memory);

/* The same for a guess, which evicts nothing and leaves half the room alone. BERTH_NOT_READY means
 * that it let go of the lock to allocate, and should be called again. */
berth_status instance_ensure_in_spare_room(struct scheduler *scheduler, berth_data *data,
                                           memory_id memory);

/* A block that belongs to no datum. */
berth_status instance_for_scratch(struct scheduler *scheduler, const struct job *job,
                                  memory_id memory, uint64_t bytes, struct instance **block);

/* Gives a datum a block from the cache, or gives that back. */
void instance_attach(berth_data *data, struct instance *block);
void instance_detach(struct scheduler *scheduler, struct instance *instance);

void instance_set_kept(struct scheduler *scheduler, struct instance *instance, bool kept);

/* Moves the datum's own instances to the cache, whatever they hold. */
void instances_drop(struct scheduler *scheduler, berth_data *data, bool kept_too);

#endif
