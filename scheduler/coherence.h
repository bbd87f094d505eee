/* Keeps replicas coherent: plans the copies that make one current, and notes who wrote and read.
 * BERTH_NOT_READY means that the job must wait for the obstacle and call again. */
#ifndef BERTH_SCHEDULER_COHERENCE_H
#define BERTH_SCHEDULER_COHERENCE_H

#include "scheduler/errand.h"
#include "scheduler/task.h"

struct scheduler;

/* Gives each access its replicas, current where it reads. `*relay` is set, and BERTH_NOT_READY
 * returned, if that datum first needs a pinned instance to get from one device to another. */
berth_status coherence_fetch(struct scheduler *scheduler, berth_task *task, berth_data **relay);

/* Makes one replica current, from the cheapest valid one. `relay` is as above. */
berth_status coherence_refresh(struct scheduler *scheduler, struct errand errand, berth_data *data,
                               struct region *region, struct replica *replica, berth_data **relay);

/* Makes the home current in each region that has a value and overlaps the box. `relay` is as above.
 */
berth_status coherence_bring_home(struct scheduler *scheduler, const struct job *job,
                                  berth_data *data, const struct span *box, berth_data **relay);

static inline berth_status coherence_write_home(struct scheduler *scheduler, const struct job *job,
                                                berth_data *data, berth_data **relay)
{
    return coherence_bring_home(scheduler, job, data, NULL, relay);
}

/* The failure of reading what has no value. */
berth_status coherence_refuse_unwritten(const berth_data *data);

/* Whether the instance holds something that no other does, and copying that to a host memory. */
bool coherence_holds_only_copy(const struct instance *instance);
berth_status coherence_rescue(struct scheduler *scheduler, const struct job *job,
                              const struct instance *instance, memory_id refuge);

/* Makes the needs those of a fetched task, and notes its doubts. */
berth_status coherence_gather_needs(struct scheduler *scheduler, berth_task *task);

/* Notes the task's accesses as made at `when`, which is empty for one that runs on the host. */
void coherence_commit(struct scheduler *scheduler, berth_task *task, struct stamp when);

/* The same for a task in a convoy, whose needs were never gathered, so it notes its doubts too. */
void coherence_commit_whole(struct scheduler *scheduler, berth_task *task, struct stamp when);

/* Committing does this too, so it is needed only after a body on the host has run. */
void coherence_publish_lengths(const berth_task *task);

#endif
