/* Reductions. A datum with a reducer has a stand-in, a token that orders its reductions:
 *
 *   stand-in:  contributor  contributor  ...  closer   contributor  ...
 *   datum:     earlier tasks  ..............  closer   later tasks
 *
 * Contributors commute on the stand-in, so they are placed by their other data. Once placed, each
 * moves its access to a private copy there, which is ordinary shape-only data. So the closer is
 * ready when all have moved and the datum is free. It then plans the tasks that merge the copies,
 * and moves to the last of them (merging.h). The next reduction can begin at that point. */
#ifndef BERTH_SCHEDULER_REDUCTION_H
#define BERTH_SCHEDULER_REDUCTION_H

#include "scheduler/reducer.h"

enum {
    COPY_NAME_BYTES = 64
};

/* A task of Berth's own that lives in another object. */
struct task_room {
    alignas(16) char bytes[sizeof(berth_task) + 2 * sizeof(struct access)];
};

/* It has room for all that it will need, so that closing a reduction cannot fail. */
struct private_copy {
    struct reducer reducer;
    struct task_room identity, merge;
    struct bench *bench;       /* null once the reduction is closed */
    struct private_copy *next; /* of the bench */
    struct node node;          /* among the idle, or those to merge */
    const berth_task *holder;  /* until that is issued */
    bool used;
    alignas(
        16) char datum[sizeof(berth_data) + sizeof(struct axis[BERTH_MAX_RANK]) + COPY_NAME_BYTES];
};

/* The copies on one device, or on the host. */
struct bench {
    struct private_copy *copies;
    struct queue idle;    /* least recently used first */
    struct queue waiting; /* contributors */
    unsigned count;       /* but for those that open tasks hold, which nobody waits for */
    unsigned coming;      /* still to be set to the identity */
};

struct reduction {
    /* Fixed. */
    struct reducer reducer;
    berth_data *target;
    berth_data *stand_in;

    /* Guarded by the submission lock. */
    berth_task *closer; /* not yet posted */
    struct link open;   /* among the context's, while contributors may join */

    /* Guarded by the scheduler's lock. The host's comes first, and then each device's. */
    struct bench benches[];
};

static inline struct bench *reduction_bench(struct reduction *reduction, int device)
{
    return &reduction->benches[device - ON_HOST];
}

static inline berth_data *copy_datum(struct private_copy *copy)
{
    return (berth_data *)copy->datum;
}

/* Starts one of the copy's own tasks, at the priority of the task that it serves. */
berth_task *copy_begin_task(struct private_copy *copy, struct task_room *room,
                            const berth_task *served);

/* The rest is for tasks that `reduce`. */

/* For one that is ready and placed. Returns whether it has its copies; if not, it is scheduled
 * once it does. */
bool reduction_seat(struct scheduler *scheduler, berth_task *task);

/* For one that has left its data's queues, before its successors are ready. */
void reduction_leave(struct scheduler *scheduler, berth_task *task);

/* Adds to a chain of stuck tasks those that wait for copies which only stuck tasks hold. */
void reduction_find_stuck(struct task_chain *stuck, const berth_task *task);

/* Takes back the memory of a copy that has been released. Call it without the lock. */
void reduction_forget_copy(struct scheduler *scheduler, berth_data *data);

#endif
