/* Replicated places: a read-only copy of a datum for each member of a grid.
 *
 * A task may only read there, and gets the copy in the memory of wherever it runs. The first read
 * after a write sends the value to all the members that lack it. A device that is a member twice
 * counts twice, but holds one copy. See also berth_place_deferred. */
#ifndef BERTH_REPLICATED_H
#define BERTH_REPLICATED_H

#include <berth/grid.h>

#define BERTH_ALL_AXES 0

/* `axes` has a bit for each grid axis along which the members get copies of their own, or is
 * BERTH_ALL_AXES. Members that differ only along other axes share a copy, and so must share a
 * memory. Where that comes to one copy, the result is the plain place of member 0. */
BERTH_API berth_status berth_place_replicated(berth_machine *machine, berth_exec grid,
                                              uint32_t axes, berth_place *place);

/* The copies, the place of each, and the one that each member of the grid uses. Any other place has
 * one, which is itself and serves every member. The deferred and invalid places are errors. */
BERTH_API berth_status berth_place_instance_count(berth_place place, uint32_t *count);
BERTH_API berth_status berth_place_instance(berth_place place, uint32_t instance, berth_place *own);
BERTH_API berth_status berth_place_instance_of(berth_place place, uint32_t member,
                                               uint32_t *instance);

#endif
