/* Planning one copy between two replicas of a region. */
#ifndef BERTH_SCHEDULER_TRANSFER_H
#define BERTH_SCHEDULER_TRANSFER_H

#include "scheduler/errand.h"
#include "scheduler/legs.h"

/* Adds to the needs what reading the replica, or writing it, must follow. */
static inline void needs_add_for(struct scheduler *scheduler, const struct replica *replica,
                                 bool writing)
{
    if (replica->written.devices)
        needs_add(scheduler, replica->written);
    for (int i = 0; writing && i < 2; i++)
        if (replica->read[i].devices)
            needs_add(scheduler, replica->read[i]);
}

/* Notes a write that followed all of the replica's earlier uses. */
static inline void replica_overwrite(struct replica *replica, struct stamp when)
{
    replica->valid = true;
    replica->written = when;
    replica->read[0] = replica->read[1] = (struct stamp){0};
}

/* Makes whatever uses the replica follow the other's uses too. */
static inline void replica_inherit(const struct scheduler *scheduler, struct replica *replica,
                                   const struct replica *other)
{
    stamp_extend(scheduler, &replica->written, other->written);
    for (int i = 0; i < 2; i++)
        stamp_extend(scheduler, &replica->read[i], other->read[i]);
}

/* Copies that meet the same needs. Survey their legs, gather the needs and check them, and then
 * travel the same legs, which cannot fail. */
struct journey {
    struct scheduler *scheduler;
    struct errand errand;
    const berth_data *data; /* that is copied from */
    size_t legs;
    bool by_cpu; /* some leg is */
    struct stamp when;
};

leg_visitor journey_survey, journey_travel;
berth_status journey_check_needs(const struct journey *journey);

/* Adds to the counters. Both memories are bases. */
void transfer_count(struct scheduler *scheduler, memory_id to, memory_id from, uint64_t copies,
                    uint64_t bytes);

/* `to` becomes valid. The route must be direct. BERTH_NOT_READY if the job must wait. */
berth_status transfer_plan(struct scheduler *scheduler, struct errand errand,
                           const berth_data *data, const struct span *box, struct replica *to,
                           struct replica *from);

#endif
