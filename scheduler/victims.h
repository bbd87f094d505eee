/* Policy: which instance leaves a memory. It is the one that is needed farthest in the future.
 *
 * Instances are looked at only when room is short, and then only those used since the last time, so
 * a program that fits pays nothing. */
#ifndef BERTH_SCHEDULER_VICTIMS_H
#define BERTH_SCHEDULER_VICTIMS_H

#include "scheduler/task.h"
#include "support/ranking.h"

struct memory;
struct scheduler;

/* Where an instance is filed. */
enum standing {
    UNFILED, /* it belongs to no datum, or takes no room on a device */
    KEPT,
    PINNED, /* it was when it was looked at, and still is */
    RECENT, /* used since it was last looked at */
    SPENT,  /* it holds no value that anybody will read */
    IDLE,   /* no task in view needs it */
    EXPECTED
};

/* Empty when zeroed. */
struct victims {
    struct list kept, pinned, recent, spent;
    struct list idle;        /* least recently used first */
    struct ranking expected; /* by the turn of the next use */
    uint64_t edition;        /* of the plan that gave those turns */
    uint64_t blocks;         /* `expected` has room for all of them */

    uint64_t kept_bytes;
    uint32_t clock; /* counts the tasks that have needed a victim */
    uint64_t last_asker;
    uint32_t patience; /* how long idle data have lately taken to come back, and some more */
};

/* Files the instance as it now is: new, used, kept, let go or detached. */
void victims_file(struct instance *instance);

/* For a PINNED instance that has lost its last pin. */
void victims_note_unpinned(struct instance *instance);

/* For an instance that a datum has just been given. */
void victims_welcome(struct instance *instance);

/* An unpinned instance that takes room on the memory's device, or null. */
struct instance *victims_choose(struct scheduler *scheduler, const struct job *job,
                                struct memory *memory);

/* For the one that was chosen, just before it is detached. */
void victims_note_evicted(const struct instance *instance);

/* Whether the datum's next task overwrites all of it. */
bool value_is_doomed(const berth_data *data);

#endif
