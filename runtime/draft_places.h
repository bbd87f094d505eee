/* Where a task is to run, and whether it can reach from there the places that it names. */
#ifndef BERTH_RUNTIME_DRAFT_PLACES_H
#define BERTH_RUNTIME_DRAFT_PLACES_H

#include "runtime/draft.h"

/* A collective on one device is on a grid too, of that one. */
static inline bool draft_is_on_grid(const struct draft *draft)
{
    return draft->desc->on.kind == BERTH_EXEC_GRID || draft->kind->collective == BERTH_ON;
}

/* Goes by the description's `on`, and sets either the grid or the rest. */
berth_status draft_choose_seat(struct draft *draft);
berth_status draft_take_seat(struct draft *draft, const struct seat *seat);

/* draft_resolve, for the first time. It narrows `reaching`. */
berth_status draft_check_place(struct draft *draft, const berth_dep *dep, memory_id *memory);

#endif
