/* A JOB_COPY: a chore that gives a box of one datum the value of a box of another, or its failure.
 * Its first access is to the source and its second to the destination, whose memory is chosen when
 * its turn comes. With a single access it only orders others. */
#ifndef BERTH_SCHEDULER_SHIPMENT_H
#define BERTH_SCHEDULER_SHIPMENT_H

#include "scheduler/task.h"

struct scheduler;

enum cargo {
    CARGO_NONE,    /* the destination keeps what it has */
    CARGO_OUTCOME, /* it gets any failure, once the source's writers have finished, but no value */
    CARGO_VALUE
};

/* The task's arguments. */
struct shipment {
    const struct span *from_box, *to_box;
    enum cargo cargo;
    /* Where the value should go. MEMORY_OF_TASK leaves that open. */
    memory_id wanted;
    bool callers : 1; /* it fails as a task would, if the source lacks a value anywhere */
    /* The two boxes have the same bytes as their home. Both then hold the value there, unless the
     * source is emptied, so that neither can write it home over a later one. */
    bool same_home : 1;
    bool lazy : 1;      /* a value that no device holds stays on the host */
    bool empties : 1;   /* the source is discarded afterwards */
    bool completes : 1; /* the rest of the destination then counts as written */
    bool joins : 1;     /* it has the destination to itself, so it may join regions there */
    bool chosen : 1;    /* the scheduler's: the destination's memory is settled */
};

static inline struct shipment *task_shipment(const berth_task *task)
{
    return (struct shipment *)task->args;
}

/* BERTH_NOT_READY to be parked and called again; or else it has ended the job. */
berth_status shipment_advance(struct scheduler *scheduler, berth_task *task);

/* The memory that the value is to be copied to, or MEMORY_ANYWHERE for none but a shared home. */
memory_id shipment_choose_memory(struct scheduler *scheduler, const berth_task *task);

#endif
