/* The segments that automatic replay has made, which are few and bounded in all. Call these with
 * the lock. */
#ifndef BERTH_SCHEDULER_REPLAY_REFRAINS_H
#define BERTH_SCHEDULER_REPLAY_REFRAINS_H

#include "scheduler/replay/segment.h"

enum {
    MOST_REFRAINS = 32,
    MOST_REFRAIN_STEPS = 16384 /* in all */
};

struct refrain {
    struct segment *segment;
    uint32_t opening; /* the signature of its first step */
    uint64_t used_at;
};

/* Empty when zeroed. */
struct refrains {
    struct refrain all[MOST_REFRAINS];
    unsigned count;
    unsigned expected; /* the one after that which was last launched */
    uint64_t steps;
    uint64_t clock;
    struct studio *studio;
};

/* Makes refrains of a stretch of tasks, where that is worth it. */
void refrains_learn(struct scheduler *scheduler, struct step *steps, uint32_t count);

/* One that begins with such a task, or null. It is good until refrains are learnt or forgotten. */
struct refrain *refrains_find(struct refrains *refrains, const berth_task *task,
                              uint32_t signature);

/* Notes whether the program kept to the refrain. If not, another with its opening is tried next. */
void refrains_note(struct refrains *refrains, struct refrain *refrain, bool kept);

/* Forgets those that name the datum; or all, with their studio, for null. */
void refrains_forget(struct scheduler *scheduler, const berth_data *data);

#endif
