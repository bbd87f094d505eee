/* Automatic replay, which sees each job on its way out of the inbox.
 *
 * Once tasks have repeated for as long as building their graph would take, they are copied into a
 * refrain. From then on, tasks that match a refrain are held back. If all of it comes, one launch
 * takes their place; and if anything else does, they are admitted as they were. Call these with the
 * lock. */
#ifndef BERTH_SCHEDULER_REPLAY_AUTOMATIC_H
#define BERTH_SCHEDULER_REPLAY_AUTOMATIC_H

#include "scheduler/replay/refrains.h"
#include "scheduler/replay/repeats.h"
#include "support/lull.h"

struct automatic {
    struct refrain *following;
    struct queue held;
    uint32_t held_count;
    struct lull lull; /* of that count */

    bool in_stretch;     /* the latest job was a task that can take part */
    uint32_t last_break; /* where a stretch ended, in the sequence */
    uint64_t missed;     /* tasks that kept to the period, but were not replayed */
    unsigned disappointments;
    uint32_t to_study; /* signatures, of which the tasks are being copied */
    VECTOR(struct step) studied;

    struct refrains refrains;
    struct repeats repeats;
};

static inline bool automatic_wants(const struct automatic *automatic, const struct job *job)
{
    return automatic->in_stretch || job->type == JOB_RELEASE || job->replayable;
}

/* For a job that it wants. Returns whether it has taken it; if not, it has admitted all before. */
bool automatic_take(struct scheduler *scheduler, struct job *job);

/* Admits what is held, and ends the stretch. */
void automatic_interrupt(struct scheduler *scheduler);

/* For when the inbox is empty: admits what is held if somebody waits, or no more seems to come. */
void automatic_review(struct scheduler *scheduler);

/* Gives up all that it has learnt. Nothing is held. */
void automatic_forget(struct scheduler *scheduler);

#endif
