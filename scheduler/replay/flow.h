/* The second pass over a segment's steps: coherence, worked out ahead of time. It gives each step
 * what it reads, its margins and its scratch, and orders the moves. */
#ifndef BERTH_SCHEDULER_REPLAY_FLOW_H
#define BERTH_SCHEDULER_REPLAY_FLOW_H

#include "scheduler/replay/survey.h"

/* For a segment that has its steps and cells. Fills in its slots, lodgings, moves, touches, uses,
 * margins and traffic. Steps with the same `scratch_offset` on one device take turns. */
berth_status flow_trace(struct segment *segment, const struct survey *survey,
                        const struct segment_request *request);

#endif
