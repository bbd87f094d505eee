/* Submitting the pieces of a program. Call these without the submission lock. */
#ifndef BERTH_RUNTIME_REPLAY_PLAY_H
#define BERTH_RUNTIME_REPLAY_PLAY_H

#include "runtime/replay/program.h"

/* For one that has a segment or a task. */
berth_status play_piece(berth_context *context, struct piece *piece);

/* For a segment that loops. It blocks until that is issued, or `*ran` is false: then it has changed
 * no value, and the caller must run the loop. */
berth_status play_loop(berth_context *context, struct piece *piece, uint64_t most_turns, bool *ran);

#endif
