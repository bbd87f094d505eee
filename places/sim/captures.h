/* Stream capture, as the calls that it affects see it.
 *
 * Breaking one of its rules is no finding, since CUDA reports that itself. */
#ifndef BERTH_PLACES_SIM_CAPTURES_H
#define BERTH_PLACES_SIM_CAPTURES_H

#include "places/sim/graphs.h"

struct sim_capture {
    uint64_t id;
    uint64_t thread;
    CUstreamCaptureMode mode;
    struct stream *origin;
    struct sim_graph *graph; /* null if that has gone, which invalidates the capture */
    uint32_t first_node;     /* the count of the graph's nodes when it began */
    bool invalidated;
    struct link link;
};

/* For `return sim_invalidate(capture, result)`. */
static inline CUresult sim_invalidate(struct sim_capture *capture, CUresult result)
{
    capture->invalidated = true;
    return result;
}

/* For a call that cannot be captured. */
static inline CUresult sim_refuse_capture(const struct stream *stream)
{
    return stream->capture ? sim_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : CUDA_SUCCESS;
}

/* For a call that is unsafe during captures: invalidates those that forbid it to this thread. */
CUresult sim_unsafe_call(struct sim *sim);

/* A capture that a blocking stream of the context is in, and so bars its legacy stream, or null. */
struct sim_capture *sim_blocking_capture(const struct sim *sim, const struct sim_device *device);

/* Adds a node at the end of a capturing stream. Takes over the job, which may be null. */
CUresult sim_capture_job(struct sim *sim, const char *call, struct stream *stream,
                         struct sim_job *job);

/* Adds nodes of a live graph, but none twice. False if memory has run out. */
bool sim_frontier_add(struct sim *sim, struct frontier *frontier, struct node_set nodes);

CUresult sim_capture_record(struct sim *sim, struct stream *stream, struct event *event);

/* For when the stream, the event or both are captured. */
CUresult sim_capture_wait(struct sim *sim, struct stream *stream, const struct event *event);

/* For the host's questions about an event. */
CUresult sim_refuse_captured_event(struct sim *sim, const struct event *event);

/* Of the graph, or of a body within it. */
bool sim_is_being_captured(const struct sim *sim, const struct sim_graph *graph);
void sim_orphan_captures(struct sim *sim, const struct sim_graph *graph);

/* Ends a capture, and leaves its graph alone. */
void sim_capture_destroy(struct sim *sim, struct sim_capture *capture);

/* For a stream that is being destroyed. */
void sim_leave_capture(struct sim *sim, struct stream *stream);

#endif
