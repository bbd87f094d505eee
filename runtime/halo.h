/* A dependency on a tile with its halo. Its task gets an access more for each margin. */
#ifndef BERTH_RUNTIME_HALO_H
#define BERTH_RUNTIME_HALO_H

#include "runtime/draft.h"
#include "runtime/family.h"

/* Refuses halos that reach too many tiles in all. It needs only the tiling's edges. */
berth_status halo_check_tiling(const berth_tiling_desc *desc, const berth_tiling *tiling);

/* Gives a new tile its frame, if it has any margins. The other tiles must have their data. */
berth_status halo_frame_tile(const berth_data *parent, const berth_tiling_desc *desc,
                             const struct tile *tile);

/* For a dependency whose `halo` is set. Counts those accesses in the draft. */
berth_status halo_check(struct draft *draft, const berth_dep *dep);

/* Appends them to a task that has been built. Call it with the submission lock. */
berth_status halo_add_accesses(const struct draft *draft, berth_task *task);

#endif
