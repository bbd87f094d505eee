#include "places/sim/captures.h"

#include "places/sim/call.h"
#include "places/sim/sim.h"

#include <stdlib.h>

/* As in CUDA, a thread has one mode for all machines. */
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static bool forbids_unsafe_calls(const struct sim_capture *capture)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (capture->thread == sim_thread())
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult sim_unsafe_call(struct sim *sim)
{
    CUresult result = CUDA_SUCCESS;
    LIST_EACH(capture, &sim->captures, struct sim_capture, link)
        if (forbids_unsafe_calls(capture))
            result = sim_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

/* It never fails on demand, since it is also what restores a mode. */
static CUresult exchange_mode(CUstreamCaptureMode *mode)
{
    if (!mode || (unsigned)*mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

struct sim_capture *sim_blocking_capture(const struct sim *sim, const struct sim_device *device)
{
    for (uint32_t i = 0; sim->captures.first && i < sim->stream_count; i++) {
        const struct stream *stream = sim->streams[i];
        if (stream->capture && stream->blocking && stream->device == device)
            return stream->capture;
    }
    return NULL;
}

static struct node_set nodes_of(const struct frontier *frontier)
{
    return (struct node_set){frontier->nodes, frontier->count};
}

static bool reserve(struct frontier *frontier, size_t count)
{
    if (count <= frontier->capacity)
        return true;
    CUgraphNode *nodes = realloc(frontier->nodes, 2 * count * sizeof(CUgraphNode));
    if (!nodes)
        return false;
    frontier->nodes = nodes;
    frontier->capacity = 2 * count;
    return true;
}

bool sim_frontier_add(struct sim *sim, struct frontier *frontier, struct node_set nodes)
{
    /* A caller may hand back the very array that it was lent. */
    if (nodes.handles != frontier->nodes && !reserve(frontier, frontier->count + nodes.count))
        return false;
    uint64_t mark = ++sim->marks;
    for (size_t i = 0; i < frontier->count; i++)
        ((struct graph_node *)sim_handles_find(&sim->node_handles, frontier->nodes[i]))->mark =
            mark;
    for (size_t i = 0; i < nodes.count; i++) {
        const struct graph_node *node = sim_handles_find(&sim->node_handles, nodes.handles[i]);
        if (node->mark != mark)
            frontier->nodes[frontier->count++] = node->handle;
    }
    return true;
}

CUresult sim_capture_job(struct sim *sim, const char *call, struct stream *stream,
                         struct sim_job *job)
{
    struct sim_capture *capture = stream->capture;
    struct frontier *frontier = &stream->frontier;
    CUgraphNode added;
    CUresult result = sim_add_node(sim, call, capture->graph, nodes_of(frontier), job, &added);
    if (result != CUDA_SUCCESS)
        return sim_invalidate(capture, result);
    if (!reserve(frontier, 1))
        return sim_invalidate(capture, CUDA_ERROR_OUT_OF_MEMORY);
    capture->graph->nodes[capture->graph->count - 1]->owed_to = capture->id;
    frontier->nodes[0] = added;
    frontier->count = 1;
    return CUDA_SUCCESS;
}

CUresult sim_capture_record(struct sim *sim, struct stream *stream, struct event *event)
{
    event->frontier.count = 0;
    if (!sim_frontier_add(sim, &event->frontier, nodes_of(&stream->frontier)))
        return sim_invalidate(stream->capture, CUDA_ERROR_OUT_OF_MEMORY);
    event->capture = stream->capture->id;
    event->point = (struct point){0};
    return CUDA_SUCCESS;
}

static struct sim_capture *capture_of(const struct sim *sim, const struct event *event)
{
    LIST_EACH(capture, &sim->captures, struct sim_capture, link)
        if (capture->id == event->capture)
            return capture;
    return NULL;
}

CUresult sim_capture_wait(struct sim *sim, struct stream *stream, const struct event *event)
{
    if (!event->capture)
        return event->point.stream
                   ? sim_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                   : CUDA_SUCCESS;
    struct sim_capture *capture = capture_of(sim, event);
    if (!capture)
        return stream->capture ? sim_invalidate(stream->capture, CUDA_ERROR_INVALID_VALUE)
                               : CUDA_ERROR_INVALID_VALUE;
    if (capture->invalidated)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (stream == stream->device->legacy)
        return sim_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture) {
        stream->capture->invalidated = true;
        return sim_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    }
    if (!sim_frontier_add(sim, &stream->frontier, nodes_of(&event->frontier)))
        return sim_invalidate(capture, CUDA_ERROR_OUT_OF_MEMORY);
    stream->capture = capture;
    return CUDA_SUCCESS;
}

CUresult sim_refuse_captured_event(struct sim *sim, const struct event *event)
{
    if (!event->capture)
        return CUDA_SUCCESS;
    struct sim_capture *capture = capture_of(sim, event);
    return capture ? sim_invalidate(capture, CUDA_ERROR_CAPTURED_EVENT) : CUDA_ERROR_INVALID_VALUE;
}

bool sim_is_being_captured(const struct sim *sim, const struct sim_graph *graph)
{
    LIST_EACH(capture, &sim->captures, struct sim_capture, link)
        for (const struct sim_graph *each = capture->graph; each;
             each = each->parent ? each->parent->graph : NULL)
            if (each == graph)
                return true;
    return false;
}

void sim_orphan_captures(struct sim *sim, const struct sim_graph *graph)
{
    LIST_EACH(capture, &sim->captures, struct sim_capture, link) {
        if (capture->graph == graph) {
            capture->graph = NULL;
            capture->invalidated = true;
        }
    }
}

static void release_stream(struct stream *stream)
{
    stream->capture = NULL;
    stream->frontier.count = 0;
}

void sim_capture_destroy(struct sim *sim, struct sim_capture *capture)
{
    for (uint32_t i = 0; i < sim->stream_count; i++)
        if (sim->streams[i]->capture == capture)
            release_stream(sim->streams[i]);
    list_remove(&sim->captures, &capture->link);
    free(capture);
}

void sim_leave_capture(struct sim *sim, struct stream *stream)
{
    struct sim_capture *capture = stream->capture;
    release_stream(stream);
    if (!capture || capture->origin != stream)
        return;
    sim_report(sim, "leak: a capture outlived its stream, of device %d", stream->device->ordinal);
    sim_capture_destroy(sim, capture);
}

void sim_break_captures_of(struct driver *driver, const char *name)
{
    LOCK(driver);
    sim_copy_name(sim->uncapturable, name ? name : "");
}

void sim_install_capture_modes(struct driver *driver)
{
    driver->ThreadExchangeStreamCaptureMode = exchange_mode;
}
