#include "scheduler/communicators.h"

#include "places/nccl.h"
#include "support/heap.h"

#include <stdlib.h>

static berth_status find_or_connect(struct queue *all, const struct grid *grid,
                                    struct communicator **communicator)
{
    QUEUE_EACH(known, all, struct communicator, node)
        if (known->grid == grid) {
            *communicator = known;
            return BERTH_OK;
        }
    struct communicator *made = heap_allocate(sizeof *made + grid->count * sizeof(void *));
    if (!made)
        return NO_HEAP("a communicator");
    berth_status status = nccl_connect(grid, made->ranks);
    if (status != BERTH_OK) {
        free(made);
        return status;
    }
    made->grid = grid;
    queue_push(all, &made->node);
    *communicator = made;
    return BERTH_OK;
}

berth_status communicator_for(struct communicators *communicators, const struct grid *grid,
                              struct communicator **communicator)
{
    lock_take(&communicators->lock);
    berth_status status = find_or_connect(&communicators->all, grid, communicator);
    lock_drop(&communicators->lock);
    return status;
}

/* An abort frees memory, and so waits for every kernel: perhaps for one that only a later abort
 * would end. In a group, NCCL tells all kernels to end before it frees anything. */
void communicators_abort(struct communicators *communicators)
{
    berth_machine *grouped = NULL;
    lock_take(&communicators->lock);
    QUEUE_EACH(communicator, &communicators->all, struct communicator, node) {
        if (communicator->aborted)
            continue;
        berth_machine *machine = communicator->grid->base.machine;
        if (!grouped && nccl_group_start(machine) == BERTH_OK)
            grouped = machine;
        nccl_disconnect(communicator->grid, communicator->ranks, true);
        communicator->aborted = true;
    }
    if (grouped)
        nccl_group_end(grouped);
    lock_drop(&communicators->lock);
}

void communicators_destroy(struct communicators *communicators)
{
    for (struct communicator *communicator;
         (communicator = QUEUE_POP(&communicators->all, struct communicator, node));) {
        if (!communicator->aborted)
            nccl_disconnect(communicator->grid, communicator->ranks, false);
        free(communicator);
    }
}
