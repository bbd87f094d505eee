/* The slow path for data in a special state. Whatever is about to use a datum first lets it post
 * the jobs that bring it up to date. Call these with the submission lock, which they keep. */
#ifndef BERTH_RUNTIME_UPKEEP_H
#define BERTH_RUNTIME_UPKEEP_H

#include "runtime/context.h"

/* The bits of a datum's `upkeep`. */
enum {
    UPKEEP_TILES = 1,    /* it is a tile, or has some */
    UPKEEP_REDUCTION = 2 /* one is open */
};

/* What is about to be done with a datum. */
struct intent {
    /* BERTH_WRITE only if the old value is sure to go unused once the job is posted. */
    berth_mode mode;
    const struct span *box;
    memory_id memory;            /* may be unresolved; NO_MEMORY for a wait or a discard */
    const struct access *access; /* of a caller's task or lease; else null */
};

berth_status upkeep_prepare(berth_data *data, const struct intent *intent);

/* It may fail, and so may the caller afterwards: no value is changed or lost by it. */
static inline berth_status upkeep_before_use(berth_data *data, const struct intent *intent)
{
    return data->upkeep ? upkeep_prepare(data, intent) : BERTH_OK;
}

/* The same for all accesses of a task that has been built, if any has a datum with `upkeep`. */
berth_status upkeep_before_task(const berth_task *task);

/* Follows those for a datum with `upkeep`, once a write or a discard is sure to be posted. */
void upkeep_before_write(berth_data *data, const struct span *box);

/* Posts whatever is held back for this datum itself, as opposed to its relatives. Cannot fail. */
void upkeep_conclude(berth_data *data);

/* For a datum with `upkeep` that is to be destroyed or unwrapped. It changes no value either, as
 * unwrapping can be called off. It cannot fail, so what it posts must have been set aside. */
void upkeep_before_release(berth_data *data);

#endif
