/* What the tests of captures and graphs share. */
#ifndef BERTH_TESTS_PLACES_SIM_GRAPH_KIT_H
#define BERTH_TESTS_PLACES_SIM_GRAPH_KIT_H

#include "tests/places/sim/kit.h"

#define RELAXED CU_STREAM_CAPTURE_MODE_RELAXED

void begin_capture(CUstream stream);
void capture_into(CUgraph graph, CUstream stream);
CUgraph end_capture(CUstream stream);

/* Expects the capture to end with an error and no graph. */
void end_in_failure(CUstream stream, CUresult expected);

CUstreamCaptureStatus capture_status(CUstream stream);

/* The one node that the stream's next would depend on. */
CUgraphNode last_node(CUstream stream);
void depend_on(CUstream stream, CUgraphNode *nodes, size_t count);

CUgraph new_graph(void);
size_t node_count(CUgraph graph);
CUgraphExec instantiated(CUgraph graph);

/* Ends the capture, and keeps only an executable of it. */
CUgraphExec finish(CUstream stream);
void run_graph(CUgraphExec executable, CUstream stream);

void call_twin(CUstream stream, void (*run)(void *), void *argument);

/* Adds a loop on device 0 after `dependency`, which may be null, and returns its body. */
CUgraph add_loop(CUgraph graph, CUgraphConditionalHandle handle, CUgraphNode dependency,
                 CUgraphNode *loop);

#endif
