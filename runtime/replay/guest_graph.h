/* Drawing a recording into a graph that its program is capturing. That graph may outlive the
 * context, so it uses no memory of Berth's: it takes wrapped data from their homes and puts results
 * back there, and allocates the rest itself. */
#ifndef BERTH_RUNTIME_REPLAY_GUEST_GRAPH_H
#define BERTH_RUNTIME_REPLAY_GUEST_GRAPH_H

#include "runtime/replay/recording.h"

/* For one that has been ended. The stream's device is current. */
berth_status guest_graph_draw(berth_recording *recording, struct device *device, CUstream stream);

#endif
