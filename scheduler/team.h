/* A task on a grid is one task for each member. Most need nothing more: they only read a datum, or
 * each keeps to a box of it. The rest form a team, for either of two reasons.
 *
 * Joint accesses write one instance at once, each its own elements. They do not follow each other,
 * and whatever comes later follows them all.
 *
 * The members of a collective go in lockstep: they are prepared, and then launched, as one. */
#ifndef BERTH_SCHEDULER_TEAM_H
#define BERTH_SCHEDULER_TEAM_H

#include "places/algebra/compound.h"
#include "scheduler/task.h"

struct team {
    uint64_t number; /* for the simulator's checker: no other team of the machine has it */
    uint8_t size_class;
    uint32_t living; /* members that have not retired */

    bool begun;          /* some member has written, or failed to */
    struct stamp before; /* what joint accesses must follow */
    struct stamp after;  /* the members that have been planned */

    /* The writers of its inputs that were in doubt as it began. Only a collective lists them. */
    struct stamp doubts;
    struct doubted_writer *doubted;

    /* For a collective. */
    struct communicator *communicator;
    berth_task *first;
    uint32_t unready;
    uint64_t arrived; /* the devices that have issued all that comes before it */
    bool launching;

    bool is_watched;   /* by the simulator: see pledges.c */
    bool overwrites[]; /* by dependency: it is write-only, whatever team_catch_up makes of it */
};

struct member {
    const struct grid *grid;
    uint32_t index;
    uint32_t dep_count;       /* the caller's; further accesses are halos that wrap round */
    uint32_t first_composite; /* of those, or `dep_count` */
    struct team *team;        /* or null */
    berth_task *next; /* of the same task; good until they are issued, in lockstep or open */
    struct venue own; /* if its seat is a caller's stream */
    const berth_partition *partitions[]; /* by dependency; null for the default */
};

static inline struct member *task_member(const berth_task *task)
{
    return task->extras ? task->extras->member : NULL;
}

static inline struct team *task_team(const berth_task *task)
{
    return task_member(task) ? task_member(task)->team : NULL;
}

/* The task's team if that is a collective, and else null. */
static inline struct team *task_collective(const berth_task *task)
{
    struct team *team = task_team(task);
    return team && team->communicator ? team : NULL;
}

static inline berth_task *lockstep_first(const berth_task *task)
{
    return task_collective(task) ? task_collective(task)->first : (berth_task *)task;
}

static inline berth_task *lockstep_next(const berth_task *task)
{
    return task_collective(task) ? task_member(task)->next : NULL;
}

/* Visits the members of the task's collective, or else just the task. Each may retire as it is. */
#define EACH_IN_LOCKSTEP(item, task)                            \
    for (berth_task *item = lockstep_first(task), *item##_next; \
         (item) && (item##_next = lockstep_next(item), 1); (item) = item##_next)

/* How many dependencies the caller gave. */
static inline uint32_t task_dep_count(const berth_task *task)
{
    if (!task->extras)
        return task->access_count;
    return task_member(task) ? task_member(task)->dep_count
                             : task->access_count - task->extras->halo_accesses;
}

/* Once one member has written, the others must keep that, so they count as reading too. */
void team_catch_up(berth_task *task);

/* Adds to the team's `before` what a joint access to the replica must follow. */
void team_follow(struct team *team, const struct replica *replica, bool writing);

#endif
