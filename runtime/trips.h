/* The shipments between the members of a family, and the changes of state that go with them. Call
 * these with the submission lock. One that fails has changed no value. */
#ifndef BERTH_RUNTIME_TRIPS_H
#define BERTH_RUNTIME_TRIPS_H

#include "runtime/family.h"
#include "scheduler/shipment.h"

void tile_set_state(struct tile *tile, enum tile_state state);

/* Sets aside what retiring the tile takes. It must precede the end of its being stale. */
berth_status tile_reserve_return(struct tile *tile);

/* Trips back are planned one after another. This write-back, which is not needed, lets an owned
 * tile leave for home as soon as it is done. */
void tile_send_ahead(const struct tile *tile, memory_id wanted);

/* Makes a tile stale that is not, and allocates nothing. The parent gets the cargo if the tile's
 * value is newer. */
void tile_retire(struct tile *tile, enum cargo cargo, memory_id wanted);

/* From an owned tile to the parent. NO_MEMORY is for a wait. */
berth_status tile_gather(struct tile *tile, memory_id wanted);

/* From the parent to a tile. With no cargo, it only orders the tile's writers after the other uses
 * of their home. */
berth_status tile_scatter(struct tile *tile, enum cargo cargo, memory_id wanted);

/* To a tile from one of another tiling, as far as the two overlap. Neither has a home. */
berth_status tile_take_piece(const struct tile *tile, struct tile *donor, memory_id wanted);

/* Scatters only read the parent, so this is what makes them follow its other readers. */
berth_status parent_await_readers(struct family *family);

/* Frees the instances of a parent whose tiles have all of the value, if it can. */
void parent_vacate(const struct family *family);

#endif
