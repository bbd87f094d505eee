/* The calls that begin, end and inspect a capture. */
#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/contexts.h"
#include "places/sim/streams.h"

#include <stdatomic.h>
#include <stdlib.h>

static CUresult find_idle_stream(struct sim *sim, const char *call, CUstream handle,
                                 CUstreamCaptureMode mode, struct stream **stream)
{
    if (stream_is_default(handle))
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    CU_TRY(sim_find_stream(sim, call, handle, stream));
    CU_TRY(sim_sticky_error((*stream)->device));
    if ((unsigned)mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    return (*stream)->capture ? CUDA_ERROR_ILLEGAL_STATE : CUDA_SUCCESS;
}

static CUresult open_capture(struct sim *sim, struct stream *stream, struct sim_graph *graph,
                             struct node_set dependencies, CUstreamCaptureMode mode)
{
    static _Atomic uint64_t captures;
    struct sim_capture *capture = malloc(sizeof *capture);
    if (!capture || !sim_frontier_add(sim, &stream->frontier, dependencies)) {
        free(capture);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *capture = (struct sim_capture){.id = ++captures,
                                    .thread = sim_thread(),
                                    .mode = mode,
                                    .origin = stream,
                                    .graph = graph,
                                    .first_node = graph->count};
    list_append(&sim->captures, &capture->link);
    stream->capture = capture;
    return CUDA_SUCCESS;
}

static CUresult begin(CUstream handle, CUstreamCaptureMode mode)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    struct stream *stream;
    CU_TRY(find_idle_stream(sim, "cuStreamBeginCapture", handle, mode, &stream));
    struct sim_graph *graph = sim_graph_create(sim);
    if (!graph)
        return CUDA_ERROR_OUT_OF_MEMORY;
    CUresult result = open_capture(sim, stream, graph, (struct node_set){0}, mode);
    if (result != CUDA_SUCCESS)
        sim_graph_destroy(sim, graph);
    return result;
}

static CUresult begin_to_graph(CUstream handle, CUgraph graph_handle,
                               const CUgraphNode *dependencies, const CUgraphEdgeData *edges,
                               size_t count, CUstreamCaptureMode mode)
{
    ENTER(CALL_PLAIN, COST_CALL);
    static const char call[] = "cuStreamBeginCaptureToGraph";
    struct stream *stream;
    struct sim_graph *graph;
    struct node_set after = {dependencies, count};
    CU_TRY(find_idle_stream(sim, call, handle, mode, &stream));
    CU_TRY(sim_find_graph(sim, call, graph_handle, &graph));
    CU_TRY(sim_check_dependencies(sim, call, graph, after, edges));
    LIST_EACH(capture, &sim->captures, struct sim_capture, link)
        if (capture->graph == graph)
            return CUDA_ERROR_ILLEGAL_STATE;
    return open_capture(sim, stream, graph, after, mode);
}

static struct graph_node *node_at(const struct sim *sim, const struct frontier *frontier, size_t i)
{
    return sim_handles_find(&sim->node_handles, frontier->nodes[i]);
}

/* Whether the first stream has come to depend on all that was captured. */
static bool is_joined(struct sim *sim, const struct sim_capture *capture)
{
    uint64_t mark = ++sim->marks;
    for (size_t i = 0; i < capture->origin->frontier.count; i++)
        node_at(sim, &capture->origin->frontier, i)->mark = mark;
    for (uint32_t i = capture->graph->count; i-- > capture->first_node;) {
        const struct graph_node *node = capture->graph->nodes[i];
        bool joined = node->mark == mark || node->excused == capture->id;
        if (!joined && node->owed_to == capture->id)
            return false;
        for (uint32_t k = 0; joined && k < node->count; k++)
            node->dependencies[k]->mark = mark;
    }
    return true;
}

static CUresult outcome_of(struct sim *sim, const struct sim_capture *capture)
{
    CU_TRY(sim_sticky_error(capture->origin->device));
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != sim_thread())
        return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    if (capture->invalidated)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    return is_joined(sim, capture) ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

/* An injected failure ends the capture too, as one that was invalidated. */
static CUresult end(CUstream handle, CUgraph *graph_handle)
{
    LOCK(driver_called);
    CUresult injected = sim_begin_call(sim, CALL_PLAIN, COST_CALL);
    struct stream *stream;
    CU_TRY(sim_find_stream(sim, "cuStreamEndCapture", handle, &stream));
    struct sim_capture *capture = stream->capture;
    if (graph_handle)
        *graph_handle = NULL;
    if (!capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (capture->origin != stream)
        return sim_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);

    CUresult result = injected == CUDA_SUCCESS ? outcome_of(sim, capture) : injected;
    struct sim_graph *graph = capture->graph;
    sim_capture_destroy(sim, capture);
    if (result == CUDA_SUCCESS && graph_handle)
        *graph_handle = graph->handle;
    else if (result != CUDA_SUCCESS && graph)
        sim_graph_discard(sim, graph);
    return result;
}

/* The stream is null for a default one. Asking about that with no context is no finding. */
static CUresult inspect(struct sim *sim, const char *call, CUstream handle, struct stream **stream,
                        CUstreamCaptureStatus *status)
{
    *stream = NULL;
    if (!stream_is_default(handle))
        CU_TRY(sim_find_stream(sim, call, handle, stream));
    const struct sim_device *device = *stream ? (*stream)->device : sim_current(sim);
    if (!device)
        return CUDA_ERROR_INVALID_CONTEXT;
    CU_TRY(sim_sticky_error(device));
    if (!status)
        return CUDA_ERROR_INVALID_VALUE;
    if (!*stream && sim_blocking_capture(sim, device))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    const struct sim_capture *capture = *stream ? (*stream)->capture : NULL;
    if (!capture)
        *status = CU_STREAM_CAPTURE_STATUS_NONE;
    else if (capture->invalidated)
        *status = CU_STREAM_CAPTURE_STATUS_INVALIDATED;
    else
        *status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return CUDA_SUCCESS;
}

static CUresult is_capturing(CUstream handle, CUstreamCaptureStatus *status)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct stream *stream;
    return inspect(sim, "cuStreamIsCapturing", handle, &stream, status);
}

static CUresult lend_plain_edges(struct stream *stream, const CUgraphEdgeData **edges)
{
    free(stream->edges);
    *edges = stream->edges = calloc(stream->frontier.count + 1, sizeof *stream->edges);
    return *edges ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult get_info(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                         CUgraph *graph, const CUgraphNode **dependencies,
                         const CUgraphEdgeData **edges, size_t *count)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct stream *stream;
    if (edges && !dependencies)
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(inspect(sim, "cuStreamGetCaptureInfo", handle, &stream, status));
    if (!stream || *status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDA_SUCCESS;
    if (id)
        *id = stream->capture->id;
    if (graph)
        *graph = stream->capture->graph->handle;
    if (dependencies)
        *dependencies = stream->frontier.nodes;
    if (count)
        *count = stream->frontier.count;
    return edges ? lend_plain_edges(stream, edges) : CUDA_SUCCESS;
}

static CUresult update_dependencies(CUstream handle, CUgraphNode *dependencies,
                                    const CUgraphEdgeData *edges, size_t count, unsigned flags)
{
    ENTER(CALL_PLAIN, COST_CALL);
    static const char call[] = "cuStreamUpdateCaptureDependencies";
    struct stream *stream;
    CU_TRY(sim_find_stream(sim, call, handle, &stream));
    struct sim_capture *capture = stream->capture;
    struct frontier *frontier = &stream->frontier;
    struct node_set nodes = {dependencies, count};
    if (!capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (capture->invalidated)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (flags > CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(sim_check_dependencies(sim, call, capture->graph, nodes, edges));
    while (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES && frontier->count > 0)
        node_at(sim, frontier, --frontier->count)->excused = capture->id;
    if (!sim_frontier_add(sim, frontier, nodes))
        return sim_invalidate(capture, CUDA_ERROR_OUT_OF_MEMORY);
    for (size_t i = 0; i < frontier->count; i++)
        node_at(sim, frontier, i)->excused = 0;
    return CUDA_SUCCESS;
}

void sim_install_captures(struct driver *driver)
{
    driver->StreamBeginCapture = begin;
    driver->StreamBeginCaptureToGraph = begin_to_graph;
    driver->StreamEndCapture = end;
    driver->StreamIsCapturing = is_capturing;
    driver->StreamGetCaptureInfo = get_info;
    driver->StreamUpdateCaptureDependencies = update_dependencies;
}
