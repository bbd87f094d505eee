#include "runtime/replay/guest_graph.h"

#include "runtime/data.h"
#include "runtime/replay/lowering.h"
#include "runtime/replay/record.h"
#include "scheduler/regions.h"
#include "scheduler/replay/graph.h"
#include "scheduler/spoil.h"

#include <stdlib.h>
#include <string.h>

struct visit {
    berth_recording *recording;
    struct scheduler *scheduler;
    struct device *device;
    CUstream stream;
    struct segment *segment;
};

#define CALL(visit, name, ...) \
    device_check((visit)->device, CU((visit)->device->driver, name)(__VA_ARGS__), "capturing")

static const char *why_not_in_graph(const struct line *line)
{
    if (line->kind.replayable == BERTH_OFF)
        return "has `replayable` off";
    if (line->type == LINE_IO || line->desc.on.kind == BERTH_EXEC_HOST ||
        line->kind.hybrid == BERTH_ON || (!line->kind.cuda && !line->desc.kernel))
        return "runs on a CPU, or may";
    return "cannot be a part of a graph, for its place, its data, its reducer or its arguments";
}

static berth_status refuse_line(const struct line *line)
{
    if (line->type == LINE_TASK || line->type == LINE_IO)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "task \"%s\" %s",
                    line->kind.name ? line->kind.name : "unnamed", why_not_in_graph(line));
    return FAIL(BERTH_ERROR_UNSUPPORTED, "it has %s",
                line->type == LINE_LOOP   ? "a loop"
                : line->type == LINE_COPY ? "a box copy that needs the host or another device"
                                          : "a discard of a tile, or of a datum that has tiles");
}

static berth_status check_step(const struct visit *visit, const struct step *step, uint32_t line)
{
    if (!step->task)
        return refuse_line(visit->recording->lines.items[line]);
    bool has_word = task_wants_status_word(step->task);
    if (step->device == visit->device->ordinal && !has_word)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_UNSUPPORTED, "task \"%s\" %s", step->task->name,
                has_word ? "has a status word, which nobody would read"
                         : "is on another device than the stream");
}

static bool always(UNUSED const berth_data *data)
{
    return true;
}

static berth_status refuse_cut(const struct lowered *lowered, uint32_t index)
{
    const berth_task *task = lowered->steps.items[index].task;
    if (index >= MOST_SEGMENT_STEPS)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "it has more than %d tasks", MOST_SEGMENT_STEPS);
    if (task->job.type == JOB_DISCARD)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "it discards datum \"%s\", of which it has touched no byte", task->name);
    return FAIL(BERTH_ERROR_UNSUPPORTED,
                "task \"%s\" would begin a second graph: it cuts a datum into too many boxes, "
                "reduces into or writes a box of a discarded one, or uses another place",
                task->name);
}

static berth_status plan(struct visit *visit, const struct lowered *lowered)
{
    VECTOR_EACH(step, &lowered->steps) {
        TRY(check_step(visit, step, lowered->lines.items[step - lowered->steps.items]));
        step->task->group = NULL;
    }
    struct segment_request request = {lowered->steps.items, lowered->steps.count,
                                      .travels = always};
    TRY(segment_plan(visit->scheduler, &request, &visit->segment));
    uint32_t count = visit->segment ? visit->segment->steps.count : 0;
    return count < lowered->steps.count ? refuse_cut(lowered, count) : BERTH_OK;
}

static const char *objection_to(const struct visit *visit, const struct slot *slot)
{
    const struct cell *cell = &visit->segment->cells.items[slot->cell];
    berth_data *data = cell->data;
    memory_id own = device_memory(visit->device->ordinal);
    if (!data->bytes || !slot->mode)
        return NULL;
    if (data->is_tile || data->family)
        return "is a tile, or has tiles";
    if (data->home.address && data->home_memory != own && data->home_memory != MEMORY_PINNED &&
        data->home_memory != MEMORY_MANAGED)
        return "wraps memory that is pageable, or of another device";
    if (data->slow_release && !data->has_pinning)
        return "has adopted a buffer, which the graph might outlive";
    const struct instance *instance = datum_instance(data, slot->memory);
    if (instance && instance->kept && instance != &data->home)
        return "is kept at an address of Berth's, which the graph might outlive";
    if (slot->memory != own && slot->memory != data->home_memory)
        return "is used at a place that is neither its home nor the stream's device";
    bool at_home = slot->memory == data->home_memory;
    EACH_REGION_IN(region, data, cell->box)
        at_home = at_home && region_is_valid_in(region, data->home_memory);
    return slot->mode & BERTH_READ && !at_home ? "is read, but has no value in wrapped memory"
                                               : NULL;
}

static berth_status check_data(const struct visit *visit)
{
    const struct segment *segment = visit->segment;
    VECTOR_EACH(slot, &segment->slots) {
        const struct cell *cell = &segment->cells.items[slot->cell];
        scheduler_lock(visit->scheduler);
        const struct failure *cause =
            slot->mode & BERTH_READ ? spoil_cause(cell->data, cell->box) : NULL;
        const char *objection = cause ? "is spoiled: " : objection_to(visit, slot);
        if (objection)
            set_message("datum \"%s\" %s%s", datum_name(cell->data), objection,
                        cause ? cause->message : "");
        scheduler_unlock(visit->scheduler);
        if (objection)
            return BERTH_ERROR_UNSUPPORTED;
    }
    return BERTH_OK;
}

static uint64_t room_for(const struct lodging *lodging)
{
    return lodging->memory == lodging->data->home_memory ? 0 : block_bytes(lodging->data->bytes);
}

/* `*block` stays zero if all data are used at home. */
static berth_status lodge(const struct visit *visit, CUdeviceptr *block)
{
    struct segment *segment = visit->segment;
    uint64_t bytes = 0;
    VECTOR_EACH(lodging, &segment->lodgings)
        bytes = add_saturating(bytes, room_for(lodging));
    if (bytes)
        TRY(CALL(visit, MemAllocFromPoolAsync, block, bytes, visit->device->pool, visit->stream));
    CUdeviceptr next = *block;
    VECTOR_EACH(lodging, &segment->lodgings) {
        segment->addresses[lodging - segment->lodgings.items] =
            room_for(lodging) ? as_pointer(next) : lodging->data->home.address;
        next += room_for(lodging);
    }
    return BERTH_OK;
}

/* What the simulator's twins look at as they run, which may be after the context has gone. */
struct legacy {
    struct venue venue;
    struct graph *graph;
    VECTOR(berth_data *) data;
};

static void legacy_free(void *argument)
{
    struct legacy *legacy = argument;
    if (legacy->graph)
        graph_destroy(NULL, legacy->graph);
    VECTOR_EACH(data, &legacy->data)
        free(*data);
    free(legacy->data.items);
    free(legacy);
}

static berth_status copy_data(struct legacy *legacy, berth_task *task)
{
    for (struct access *access = task->accesses; access < task->accesses + task->access_count;
         access++) {
        const char *name = datum_name(access->data);
        size_t bytes = (size_t)(name - (const char *)access->data) + strlen(name) + 1;
        TRY(VECTOR_RESERVE(&legacy->data, 1));
        berth_data *copy = heap_allocate(bytes);
        if (!copy)
            return NO_HEAP("a graph");
        access->data = memcpy(copy, access->data, bytes);
        TRY(VECTOR_PUSH(&legacy->data, copy));
    }
    return BERTH_OK;
}

/* Takes over the legacy. */
static berth_status bequeath(const struct visit *visit, struct legacy *legacy, CUgraph heir)
{
    const struct graph *graph = legacy->graph;
    berth_status status = BERTH_OK;
    CUuserObject object = NULL;
    for (uint32_t index = 0; index < graph->part_count && status == BERTH_OK; index++)
        if (graph->parts[index].stand_in)
            status = copy_data(legacy, graph->parts[index].stand_in);
    if (status == BERTH_OK)
        status = CALL(visit, UserObjectCreate, &object, legacy, legacy_free, 1,
                      CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    if (status != BERTH_OK) {
        legacy_free(legacy);
        return status;
    }
    status = CALL(visit, GraphRetainUserObject, heir, object, 1, 0);
    CU(visit->device->driver, UserObjectRelease)(object, 1);
    return status;
}

static berth_status draw_steps(const struct visit *visit, struct legacy *legacy, CUgraph *into)
{
    struct sketch sketch = {visit->scheduler, .origin = visit->stream};
    CUstreamCaptureStatus capture;
    const CUgraphNode *leaves;
    const CUgraphEdgeData *edges;
    size_t count;
    CUgraphNode start;
    CUgraphNode end;
    uint32_t culprit = NO_INDEX;
    if (!(legacy->graph = graph_new(visit->segment)))
        return NO_HEAP("a graph");
    TRY(CALL(visit, StreamGetCaptureInfo, visit->stream, &capture, NULL, into, &leaves, &edges,
             &count));
    sketch.graph = *into;
    TRY(sketch_junction(&sketch, (struct leaders){(CUgraphNode *)leaves, count}, &start));
    berth_status status =
        graph_draw(legacy->graph, visit->segment, &sketch, &legacy->venue, start, &end, &culprit);
    if (culprit != NO_INDEX)
        return FAIL(status, "task \"%s\" cannot be captured: %s",
                    visit->segment->steps.items[culprit].task->name, berth_last_error());
    TRY(status);
    return CALL(visit, StreamUpdateCaptureDependencies, visit->stream, &end, NULL, end != NULL,
                CU_STREAM_SET_CAPTURE_DEPENDENCIES);
}

static berth_status draw(const struct visit *visit)
{
    CUdeviceptr block = 0;
    CUgraph graph = NULL;
    TRY(lodge(visit, &block));
    struct legacy *legacy = heap_allocate(sizeof *legacy);
    if (!legacy)
        return NO_HEAP("a graph");
    legacy->venue = (struct venue){.stream = visit->stream, .borrowed = true};
    berth_status status = draw_steps(visit, legacy, &graph);
    if (status == BERTH_OK && visit->scheduler->runs_twins)
        status = bequeath(visit, legacy, graph);
    else
        legacy_free(legacy);
    TRY(status);
    return block ? CALL(visit, MemFreeAsync, block, visit->stream) : BERTH_OK;
}

/* The graph's results are in wrapped memory or nowhere, so Berth's own copies mean nothing now. */
static berth_status forget_copies(berth_data *data)
{
    if (!data->home.address || (!data->writes_back && !is_device_memory(data->home_memory)))
        return berth_data_discard(data);
    berth_place home = is_device_memory(data->home_memory)
                           ? berth_place_device(memory_device(data->home_memory))
                       : data->home_memory == MEMORY_MANAGED ? berth_place_managed()
                                                             : berth_place_host();
    berth_lease *lease;
    TRY(berth_data_acquire(data, home, BERTH_WRITE, &lease));
    return berth_lease_release(lease);
}

/* A reduction into a datum that has no value starts from the identity each time. */
static berth_status add_primers(const struct visit *visit, struct lowered *lowered)
{
    berth_recording *recording = visit->recording;
    int device = visit->device->ordinal;
    berth_status status = BERTH_OK;
    lock_take(&recording->context->submission);
    VECTOR_EACH(name, &recording->names)
        if (status == BERTH_OK && !name->data->defined && !name->needs_value &&
            recording_reduces_into(recording, name->data))
            status = lowered_add(lowered, identity_task_new(name->data, device), device, NO_INDEX);
    lock_drop(&recording->context->submission);
    return status;
}

static berth_status visit_graph(struct visit *visit, struct lowered *lowered)
{
    TRY(add_primers(visit, lowered));
    TRY(lower(visit->recording, visit->device->ordinal, lowered));
    if (!lowered->steps.count)
        return BERTH_OK;
    TRY(plan(visit, lowered));
    TRY(check_data(visit));
    TRY(draw(visit));
    VECTOR_EACH(name, &visit->recording->names)
        if (name->fate != FATE_UNWRITTEN && name->data->bytes)
            TRY(forget_copies(name->data));
    return BERTH_OK;
}

berth_status guest_graph_draw(berth_recording *recording, struct device *device, CUstream stream)
{
    struct visit visit = {recording, &recording->context->scheduler, device, .stream = stream};
    struct lowered lowered = {0};
    berth_status status = visit_graph(&visit, &lowered);
    segment_drop(visit.scheduler, visit.segment);
    VECTOR_EACH(copy, &lowered.copies)
        berth_data_destroy(*copy);
    free(lowered.copies.items);
    lowered_destroy(&lowered);
    return status;
}
