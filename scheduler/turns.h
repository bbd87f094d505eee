/* Commutative accesses do not follow each other. Once a task follows nothing else, it takes a turn
 * on all the boxes that it commutes on, or on none, and keeps them until it is issued. So no task
 * holds one turn while it waits for another, and none can deadlock.
 *
 * A task that is turned away too often insists: it claims its turns behind those that are claimed
 * already, and later tasks wait for it. That bounds the work for a task, and none starves. */
#ifndef BERTH_SCHEDULER_TURNS_H
#define BERTH_SCHEDULER_TURNS_H

#include "scheduler/task.h"

struct turn {
    const struct access *access;
    struct turn *older, *newer; /* among those claimed on the datum */
    struct queue insisting, waiting;
};

/* Part of the block of a task that commutes. */
struct turns {
    uint32_t count;
    uint8_t rebuffs;
    bool claimed;
    bool queued;
    struct turn each[];
};

/* For a task with no blocked access. If it must wait, it counts as having one. */
bool turns_take(berth_task *task);

/* Adds to `ready` the tasks whose turn it now is. */
void turns_end(berth_task *task, struct queue *ready);

/* Stops a task from waiting for its turns, if it does. */
void turns_forgo(berth_task *task);

/* Adds to a chain of stuck tasks those that wait for the task's turns. */
void turns_find_stuck(struct task_chain *stuck, const berth_task *task);

#endif
