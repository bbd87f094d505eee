/* Making use of the times when a datum is known to have no value: after a discard, and for a
 * temporary, at the start. A merge then begins from the identity, and a discard whose datum is next
 * overwritten is left out. So a sum that is taken afresh each turn does not end a graph. */
#ifndef BERTH_RUNTIME_REPLAY_BLANKS_H
#define BERTH_RUNTIME_REPLAY_BLANKS_H

#include "runtime/replay/lowering.h"

berth_status blanks_fill(berth_recording *recording, struct lowered *lowered);

#endif
