/* Cutting a recording's steps into the pieces of a program. */
#ifndef BERTH_RUNTIME_REPLAY_COMPILE_H
#define BERTH_RUNTIME_REPLAY_COMPILE_H

#include "runtime/replay/program.h"

/* `program` starts empty. One for a loop or a round trip is a single segment, or else stays empty.
 * `condition` is a loop's, or null. */
berth_status compile(berth_recording *recording, enum program_use use, berth_data *condition,
                     struct program *program);

/* Whether a round trip takes the datum along. Call it with the submission lock. */
static inline bool makes_round_trip(const berth_data *data)
{
    return data->rewritten_at_home && data->home_memory == MEMORY_PINNED && !data->upkeep;
}

#endif
