/* A thread's submissions, bound to a stream that its program is capturing. They are recorded, and
 * at the fence they are drawn into the program's graph (guest_graph.h). */
#ifndef BERTH_RUNTIME_REPLAY_BINDING_H
#define BERTH_RUNTIME_REPLAY_BINDING_H

#include "runtime/replay/recording.h"

/* Every home must be current. */
berth_status binding_open(berth_context *context, struct gpu *gpu, berth_stream stream);

bool binding_is_to(const berth_recording *recording, berth_stream stream);

/* Destroys the recording. If this fails, so will the capture. */
berth_status binding_close(berth_recording *recording);

/* For the context's destruction. Returns the first failure, or null. */
struct failure *bindings_close_all(berth_context *context);

#endif
