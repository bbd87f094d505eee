/* A dependency on a tile with its halo. Its task gets an access more for each neighbour. */
#ifndef BERTH_RUNTIME_HALO_H
#define BERTH_RUNTIME_HALO_H

#include "runtime/draft.h"

/* For a dependency whose `halo` is set. Counts those accesses in the draft. */
berth_status halo_check(struct draft *draft, const berth_dep *dep);

/* Appends them to a task that has been built. Call it with the submission lock. */
berth_status halo_add_accesses(const struct draft *draft, berth_task *task);

#endif
