/* Making grids out of seats. */
#ifndef BERTH_PLACES_ALGEBRA_GRID_H
#define BERTH_PLACES_ALGEBRA_GRID_H

#include "places/algebra/kinds.h"

/* Which of a site's kept streams serve what, so that copies do not queue behind tasks. */
enum {
    TRANSFER_STREAM,
    FIRST_SPLIT_STREAM
};

berth_status grid_check_count(size_t count);

/* Any execution place is a grid, unless its kind is none or it lacks its detail. */
berth_status grid_check_kind(berth_exec grid);

/* Collects the members of a new grid. Empty when zeroed. */
struct lineup {
    struct seat *seats;
    uint32_t count, capacity;
};

/* Checks the member, and refuses one too many. */
berth_status lineup_add(struct lineup *lineup, berth_machine *machine, berth_exec member);
berth_status lineup_seat(struct lineup *lineup, const struct seat *seat);

/* Frees the lineup, and first makes the grid unless `status` is a failure, which it passes on. A
 * null shape means one axis; any other has been checked. */
berth_status lineup_finish(struct lineup *lineup, berth_status status, berth_machine *machine,
                           const berth_grid_shape *shape, berth_exec *grid);

#endif
