#include "scheduler/replay/launch.h"

#include "scheduler/body.h"
#include "scheduler/frame.h"
#include "scheduler/instances.h"
#include "scheduler/lifecycle.h"
#include "scheduler/prepare.h"
#include "scheduler/regions.h"
#include "scheduler/replay/refit.h"
#include "scheduler/replay/unroll.h"
#include "scheduler/residency.h"
#include "scheduler/transfer.h"
#include "scheduler/waiter.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_QUICK_CHANGES = 32, /* are made by the dispatcher */
    FORGIVING_LAUNCHES = 16
};

berth_task *launch_new(struct segment *segment)
{
    uint32_t count = segment->slots.count;
    size_t head = sizeof(berth_task) + count * sizeof(struct access);
    berth_task *task = heap_allocate(head + sizeof(struct extras) + sizeof(struct launch) +
                                     count * sizeof(struct failure *));
    if (!task)
        return NULL;
    *task = (berth_task){.job = {.type = JOB_COMPUTE, .priority = segment->priority},
                         .name = "replay",
                         .group = segment->group,
                         .extras = (struct extras *)((char *)task + head),
                         .seconds = segment->seconds,
                         .access_count = count,
                         .device = segment->device,
                         .size_class = SIZE_CLASSES,
                         .fenced = true,
                         .auxiliary = true};
    for (uint32_t index = 0; index < count; index++) {
        const struct slot *slot = &segment->slots.items[index];
        const struct cell *cell = &segment->cells.items[slot->cell];
        task->accesses[index] = (struct access){.data = cell->data,
                                                .box = cell->box,
                                                .memory = slot->memory,
                                                .index = index & (MOST_DEPS - 1),
                                                .mode = slot->mode & BERTH_UPDATE,
                                                .gates = (slot->mode & BERTH_WRITE) != 0};
    }
    task->extras->launch = (struct launch *)(task->extras + 1);
    task->extras->launch->segment = segment;
    segment->references++;
    return task;
}

void launch_take_back(berth_task *task)
{
    task_launch(task)->segment->references--;
    free(task);
}

void launch_note_admitted(struct scheduler *scheduler, const berth_task *task)
{
    const struct segment *segment = task_launch(task)->segment;
    if (!segment->looped)
        scheduler->counters.tasks_submitted += segment->callers_tasks;
}

static void apply_changes(struct launch *launch)
{
    struct segment *segment = launch->segment;
    for (struct change *change; (change = QUEUE_POP(&launch->changes, struct change, node));) {
        struct step *step = &segment->steps.items[change->step];
        memcpy((void *)step->task->args, change->args, step->task->args_size);
        step->changed = step->changes = segment->changed = true;
        free(change);
    }
}

/* What the segment's graph is to a launch. */
enum readiness {
    GRAPH_READY,
    GRAPH_WANTED,
    GRAPH_FORGONE
};

static bool refit_quickly(struct scheduler *scheduler, struct segment *segment)
{
    uint32_t count = refit_count(scheduler, segment);
    if (count > MOST_QUICK_CHANGES || !lock_try(&segment->studio->lock))
        return false;
    scheduler_unlock(scheduler);
    berth_status status = refit(scheduler, segment);
    lock_drop(&segment->studio->lock);
    scheduler_lock(scheduler);
    scheduler->counters.graph_updates += status == BERTH_OK ? count : 0;
    return status == BERTH_OK;
}

/* For a launch that holds its instances. */
static enum readiness find_graph(struct scheduler *scheduler, struct launch *launch)
{
    struct segment *segment = launch->segment;
    for (uint32_t index = 0; index < segment->lodgings.count; index++) {
        const struct lodging *lodging = &segment->lodgings.items[index];
        segment->addresses[index] = datum_instance(lodging->data, lodging->memory)->address;
    }
    if (graph_fits(segment) || refit_quickly(scheduler, segment))
        return GRAPH_READY;
    if (launch->ordered)
        return GRAPH_FORGONE;
    if (segment->rest) {
        segment->rest--;
        return GRAPH_FORGONE;
    }
    launch->ordered = true;
    return workshop_open(scheduler) == BERTH_OK ? GRAPH_WANTED : GRAPH_FORGONE;
}

static berth_status take_room(struct scheduler *scheduler, berth_task *task)
{
    struct launch *launch = task_launch(task);
    const struct segment *segment = launch->segment;
    EACH_BIT(device, segment->devices)
        TRY(gpu_ensure_open(&scheduler->gpus[device]));
    if (segment_report_bytes(segment) && !launch->report)
        TRY(instance_for_scratch(scheduler, &task->job, MEMORY_PINNED,
                                 segment_report_bytes(segment), &launch->report));
    if (scheduler->runs_twins && !launch->twins &&
        !(launch->twins = heap_allocate((segment->moves.count + 1) * sizeof *launch->twins)))
        return NO_HEAP("a launch");
    return residency_acquire(scheduler, task);
}

static berth_status margin_in(struct scheduler *scheduler, const struct segment *segment,
                              const struct filled_margin *filled, struct replica **replica)
{
    const struct lodging *tile = &segment->lodgings.items[filled->tile];
    return region_ensure_replica(scheduler, &filled->margin->copies,
                                 datum_instance(tile->data, tile->memory), replica);
}

static berth_status gather_needs(struct scheduler *scheduler, berth_task *task)
{
    const struct launch *launch = task_launch(task);
    const struct segment *segment = launch->segment;
    if (segment->looped) /* the host fills in its report */
        TRY(stamp_check_on_host(scheduler, launch->report->inherited));
    TRY(prepare_task(scheduler, task));
    VECTOR_EACH(filled, &segment->margins) {
        struct replica *replica;
        TRY(margin_in(scheduler, segment, filled, &replica));
        needs_add_for(scheduler, replica, true);
    }
    if (launch->report)
        needs_add(scheduler, launch->report->inherited);
    if (segment->graph->uses_state)
        needs_add(scheduler, segment->studio->state_used);
    return needs_check_in_stream(scheduler, 1 + segment->managed_slots);
}

bool launch_prepare(struct scheduler *scheduler, berth_task *task)
{
    struct launch *launch = task_launch(task);
    struct segment *segment = launch->segment;
    apply_changes(launch);
    bool hopeless = scheduler->fault || segment->busy || segment->culprit != NO_INDEX;
    berth_status status = hopeless ? BERTH_ERROR_UNSUPPORTED : take_room(scheduler, task);
    enum readiness readiness = status == BERTH_OK ? find_graph(scheduler, launch) : GRAPH_FORGONE;
    if (readiness == GRAPH_READY && (status = gather_needs(scheduler, task)) == BERTH_OK)
        return true;

    /* Rather than wait for room, its steps can go one by one. */
    if (status == BERTH_NOT_READY && scheduler->obstacle.stream) {
        job_park(scheduler, &task->job);
        return false;
    }
    if (readiness != GRAPH_WANTED || segment->automatic)
        unroll(scheduler, task);
    if (readiness == GRAPH_WANTED)
        workshop_order(scheduler, task);
    else
        task_retire(scheduler, task);
    return false;
}

static void clear_written_cell(struct scheduler *scheduler, const berth_task *task,
                               const struct cell *cell, struct stamp doubt)
{
    bool as_one = task_launch(task)->segment->looped;
    uint64_t version = task->tick + (as_one ? 0 : cell->writer);
    if (!cell->box)
        regions_merge(scheduler, cell->data);
    EACH_REGION_IN(region, cell->data, cell->box) {
        region_clear(region, NULL, version);
        region->doubt = stamp_make(doubt.devices, stamp_lanes(doubt), version);
    }
}

static void commit_slots(struct scheduler *scheduler, berth_task *task, struct stamp when)
{
    const struct segment *segment = task_launch(task)->segment;
    bool doubtful = task->doubts.devices || segment->word_count || scheduler->runs_twins;
    VECTOR_EACH(cell, &segment->cells)
        if (cell->writer != NO_INDEX)
            clear_written_cell(scheduler, task, cell,
                               doubtful && !cell->discarded ? when : (struct stamp){0});
    EACH_ACCESS(access, task)
        EACH_REGION_IN(region, access->data, access->box) {
            struct replica *replica = region_replica(region, access->memory);
            if (access_writes(access)) {
                replica_overwrite(replica, when);
                replica->valid = segment->slots.items[access->index].valid;
            } else {
                stamp_extend(scheduler, &replica->read[0], when);
            }
        }
    /* A later write in the graph may have outdated a margin, so none is trusted. */
    VECTOR_EACH(filled, &segment->margins) {
        struct replica *replica;
        margin_in(scheduler, segment, filled, &replica);
        replica_overwrite(replica, when);
        replica->valid = false;
    }
}

struct stamp launch_commit(struct scheduler *scheduler, berth_task *task, struct stream *stream)
{
    struct launch *launch = task_launch(task);
    struct segment *segment = launch->segment;
    task->tick = scheduler->tick;
    stream->planned = scheduler->tick += segment->steps.count;
    struct stamp when = stamp_make(BIT(task->device), BIT(stream->lane), stream->planned);
    commit_slots(scheduler, task, when);

    struct graph *graph = launch->graph = segment->graph;
    graph->references++;
    launch->old_stand_ins = queue_take(&graph->old_stand_ins);
    for (uint32_t index = 0; launch->twins && index < graph->part_count; index++)
        launch->twins[index].stand_in = graph->parts[index].stand_in;
    if (graph->uses_state)
        segment->studio->state_used = when;
    if (++segment->clean_launches == FORGIVING_LAUNCHES)
        segment->setbacks = segment->rest = 0;
    scheduler->counters.graph_launches++;
    scheduler->devices_used |= segment->devices;

    struct waiter *looper = segment->looped ? waiter_for(scheduler, &task->job) : NULL;
    if (looper)
        looper->address = segment;
    waiter_finish(looper, NULL);
    return when;
}

/* The stand-ins serve the next launch too, so their outcomes are taken in stream order. */
static void collect_outcomes(void *argument)
{
    struct launch *launch = argument;
    for (uint32_t index = 0; index < launch->graph->part_count; index++) {
        struct twin_outcome *outcome = &launch->twins[index];
        if (!outcome->stand_in)
            continue;
        outcome->failure = outcome->stand_in->body_failure;
        outcome->stand_in->body_failure = NULL;
    }
}

static CUresult prime_report(struct driver *driver, const struct launch *launch, CUdeviceptr report,
                             CUstream stream)
{
    const struct graph *graph = launch->graph;
    uint64_t bytes = segment_report_bytes(launch->segment);
    if (!launch->segment->looped)
        return CU(driver, MemsetD8Async)(report, 0, bytes, stream);
    struct report *first = (struct report *)launch->report->address;
    first->turns_left = launch->most_turns;
    memcpy(report_switches(first), graph->switches, sizeof graph->switches);
    CUresult result = CU(driver, MemcpyAsync)(report, as_device_pointer(first), bytes, stream);
    /* CUDA asks this of a graph that changes itself. */
    if (result == CUDA_SUCCESS && graph->switch_count)
        result = CU(driver, GraphUpload)(graph->executable, stream);
    return result;
}

static CUresult enqueue(struct driver *driver, struct launch *launch, CUstream stream)
{
    const struct segment *segment = launch->segment;
    CUdeviceptr report = as_device_pointer(launch->graph->addresses[segment->first_arena]);
    CUresult result = launch->report ? prime_report(driver, launch, report, stream) : CUDA_SUCCESS;
    if (result == CUDA_SUCCESS)
        result = CU(driver, GraphLaunch)(launch->graph->executable, stream);
    if (result == CUDA_SUCCESS && launch->twins) {
        struct twin collector = {"the end of a graph", collect_outcomes, launch, 0, NULL};
        if (HOOK(driver, launch_twin)(stream, &collector) != CUDA_SUCCESS)
            result = HOOK(driver, launch_twin)(stream, &collector);
    }
    if (result != CUDA_SUCCESS || !launch->report)
        return result;
    return CU(driver, MemcpyAsync)(as_device_pointer(launch->report->address), report,
                                   segment_report_bytes(segment), stream);
}

struct failure *launch_issue(const struct device *device, berth_task *task)
{
    CUresult result = enqueue(device->driver, task_launch(task), task->venue->stream);
    if (result == CUDA_SUCCESS)
        return NULL;
    return task_failure_new(task, driver_check(device->driver, result, "launching a graph"));
}

struct segment *launch_release(struct scheduler *scheduler, berth_task *task)
{
    struct launch *launch = task_launch(task);
    for (uint32_t index = 0; launch->twins && index < launch->segment->moves.count; index++)
        failure_drop(launch->twins[index].failure);
    for (uint32_t index = 0; index < task->access_count; index++)
        failure_drop(launch->causes[index]);
    for (struct node *old; (old = queue_pop(&launch->old_stand_ins));)
        free(old);
    if (launch->report)
        memory_put(launch->report, launch->report->inherited);
    free(launch->twins);
    workshop_drop_graph(scheduler, launch->graph);
    return launch->segment;
}
