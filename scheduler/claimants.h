/* Who holds a memory's room for now, and who waits for it.
 *
 * A claim is a pin, a scratch block or a driver call under way. Most end by themselves; those of
 * open tasks are lent, and end only when their callers say so. A task that finds no room lets go
 * of its own claims and waits for whichever kind is in its way. Waiting tasks are fed one at a
 * time, each feeding the next as it succeeds, so a long queue costs no more than a short one. */
#ifndef BERTH_SCHEDULER_CLAIMANTS_H
#define BERTH_SCHEDULER_CLAIMANTS_H

#include "scheduler/task.h"

struct scheduler;

struct claimants {
    uint64_t claims, lent;
    uint64_t fed;         /* tasks that have been woken, and have yet to try */
    struct queue starved; /* behind claims that will end by themselves */
    struct queue outlent; /* behind lent ones alone */
};

/* Makes a claim on each of the devices. */
void claims_make(struct scheduler *scheduler, uint64_t devices);

/* Ends claims that were put to use. */
void claims_end(struct scheduler *scheduler, uint64_t devices);

/* Ends those that were only part of a search for room. This feeds a task only if nothing else will,
 * or two searches could wake each other for ever. */
void claims_withdraw(struct scheduler *scheduler, uint64_t devices);

void claims_lend(struct scheduler *scheduler, struct claimants *claimants, uint64_t count);
void claims_take_back(struct claimants *claimants, uint64_t count);

/* There is room that no claim stood for. */
void claimants_note_room(struct scheduler *scheduler, uint64_t devices);

/* Queues a task that has withdrawn its claims. */
void claimants_queue(struct claimants *claimants, berth_task *task);

/* Takes a task out of `outlent`, if it is there. */
void claimants_remove(struct claimants *claimants, berth_task *task);

/* For a task that was fed, once it has tried. */
void claimant_tried(struct scheduler *scheduler, berth_task *task, bool found_room);

#endif
