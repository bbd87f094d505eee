/* Holding a task to its pledges: what it overwrites starts poisoned, and what it may not write is
 * compared before and after.
 *
 * While a task runs, nothing else may write what it reads. But others may write what lies around
 * its boxes, so a change there is put down to it only if it was alone all along. */
#ifndef BERTH_PLACES_SIM_WATCHES_H
#define BERTH_PLACES_SIM_WATCHES_H

#include "places/sim/state.h"

/* Call it before memory is written, by a stream or else by the host. */
void sim_note_writer(struct sim *sim, const struct stream *stream);

/* Begins and ends the watches that were waiting for the stream to get this far. */
void sim_pass_posts(struct sim *sim, struct stream *stream);

void sim_install_watches(struct driver *driver);
void sim_watches_close(struct sim *sim);

#endif
