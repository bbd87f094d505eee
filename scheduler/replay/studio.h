/* The streams that bodies are captured in, with the state that they keep there: library handles and
 * their workspaces. A recording has a studio of its own, and automatic replay has one. */
#ifndef BERTH_SCHEDULER_REPLAY_STUDIO_H
#define BERTH_SCHEDULER_REPLAY_STUDIO_H

#include "scheduler/task.h"
#include "support/thread.h"

struct scheduler;

struct studio {
    struct node node; /* among those to destroy */
    _Atomic uint64_t references;
    struct stamp state_used; /* by the latest launch to do so; guarded by the scheduler's lock */

    struct lock lock; /* guards the rest, and is held throughout a capture */
    struct set {
        CUevent event;
        struct venue venues[ORDINARY_LANES];
    } sets[]; /* by device */
};

/* It has one reference, and nothing of CUDA's yet. Null if memory has run out. */
struct studio *studio_new(const struct scheduler *scheduler);

static inline struct studio *studio_share(struct studio *studio)
{
    studio->references++;
    return studio;
}

/* Makes the venue's stream and its device's event, unless that is done. The device is current. */
berth_status studio_open_venue(struct studio *studio, struct device *device, unsigned lane);

/* Call it without the scheduler's lock, once no graph that was captured there can run. */
void studio_destroy(struct scheduler *scheduler, struct studio *studio);

#endif
