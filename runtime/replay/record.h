/* Adding to the calling thread's open recording. Call these without the submission lock. */
#ifndef BERTH_RUNTIME_REPLAY_RECORD_H
#define BERTH_RUNTIME_REPLAY_RECORD_H

#include "runtime/replay/recording.h"

/* The arguments of these have been checked. */
berth_status record_task(berth_recording *recording, struct draft *draft);
berth_status record_request(berth_recording *recording, enum line_type type,
                            const berth_task_desc *desc);
berth_status record_launch(berth_recording *recording, berth_recording *inner);
berth_status record_loop(berth_recording *recording, berth_recording *body, berth_data *condition,
                         uint64_t most_turns);

/* For what the caller is destroying. They return whether the recording has taken it over. */
bool record_farewell(berth_recording *recording, berth_data *data);
bool record_tiling_farewell(berth_recording *recording, berth_tiling *tiling);

/* Call it with the submission lock. */
bool recording_reduces_into(const berth_recording *recording, const berth_data *data);

#endif
