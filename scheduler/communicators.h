/* A context's NCCL communicators, a set for each grid. None of this needs the scheduler's lock. */
#ifndef BERTH_SCHEDULER_COMMUNICATORS_H
#define BERTH_SCHEDULER_COMMUNICATORS_H

#include "places/algebra/compound.h"
#include "support/list.h"

struct communicator {
    struct node node;
    const struct grid *grid;
    bool aborted;
    void *ranks[];
};

/* Empty when zeroed. */
struct communicators {
    struct lock lock;
    struct queue all;
};

/* Finds the grid's set, or makes it, which blocks. */
berth_status communicator_for(struct communicators *communicators, const struct grid *grid,
                              struct communicator **communicator);

/* Ends the work that waits for a rank which will never come. Nothing may launch on them again. */
void communicators_abort(struct communicators *communicators);
void communicators_destroy(struct communicators *communicators);

#endif
