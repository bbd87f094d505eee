/* NCCL, loaded when first asked for. The simulator has a table of its own. */
#ifndef BERTH_PLACES_NCCL_H
#define BERTH_PLACES_NCCL_H

#include "places/algebra/compound.h"

/* Each returns an ncclResult_t, where zero is success. */
struct nccl_table {
    int (*CommInitAll)(void **communicators, int count, const int *devices);
    int (*CommDestroy)(void *communicator);
    int (*CommAbort)(void *communicator);
    int (*GroupStart)(void);
    int (*GroupEnd)(void);
    const char *(*GetErrorString)(int result);
};

/* Makes a communicator for each seat, in order. The seats must be on different GPUs. Blocks.
 * BERTH_ERROR_UNSUPPORTED, with the reason, if NCCL cannot be loaded. */
berth_status nccl_connect(const struct grid *grid, void **communicators);

/* Aborting ends the work that waits for a rank which will never come. */
void nccl_disconnect(const struct grid *grid, void *const *communicators, bool abort);

/* For a machine that has connected some grid. */
berth_status nccl_group_start(berth_machine *machine);
berth_status nccl_group_end(berth_machine *machine);

/* For tests: machines that have not connected yet load this library, whatever their driver. Null
 * undoes that. */
void nccl_use(const char *library);

/* For the machine's closing. */
void nccl_close(berth_machine *machine);

#endif
