#include "scheduler/issue.h"

#include "scheduler/body.h"
#include "scheduler/collective.h"
#include "scheduler/enclave.h"
#include "scheduler/lifecycle.h"
#include "scheduler/replay/launch.h"
#include "scheduler/spoil.h"
#include "scheduler/trace/trace.h"
#include "scheduler/waiter.h"

enum {
    BATCHES_PER_CLOCK = 8
};

berth_status marker_record(struct device *device, struct marker *marker, CUstream stream)
{
    struct driver *driver = device->driver;
    CUevent made = NULL;
    if (!marker->event && CU(driver, EventCreate)(&made, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS)
        marker->event = made;
    marker->recorded =
        marker->event && CU(driver, EventRecord)(marker->event, stream) == CUDA_SUCCESS;
    if (marker->recorded)
        return BERTH_OK;
    return device_check(device, stream_drain(driver, stream), "recording an event");
}

berth_status marker_await(struct device *device, const struct marker *marker, CUstream stream)
{
    struct driver *driver = device->driver;
    if (!marker->recorded || CU(driver, StreamWaitEvent)(stream, marker->event, 0) == CUDA_SUCCESS)
        return BERTH_OK;
    return device_check(device, CU(driver, EventSynchronize)(marker->event),
                        "waiting for an event");
}

void issue_declare_fault(struct scheduler *scheduler)
{
    scheduler_lock(scheduler);
    spoil_everything(scheduler);
    scheduler_unlock(scheduler);
}

/* A replay's launch says nothing of what a body takes. */
static struct failure *launch_here(const struct device *device, berth_task *task, double *seconds)
{
    if (task_launch(task))
        return launch_issue(device, task);
    double began = seconds ? clock_seconds() : 0;
    struct failure *failure = body_launch(device, task);
    if (seconds)
        *seconds = clock_seconds() - began;
    return failure;
}

static inline berth_status launch(struct stream *stream, berth_task *task, struct lap *lap,
                                  double *seconds, struct failure **failure)
{
    bool elsewhere = task->venue != stream->current;
    if (elsewhere)
        TRY(lane_visit(stream, task->venue));
    if (lap)
        stopwatch_click(stream->gpu, lap, 0, task->venue->stream);
    *failure = launch_here(stream->gpu->device, task, seconds);
    if (lap)
        stopwatch_click(stream->gpu, lap, 1, task->venue->stream);
    if (elsewhere)
        TRY(lane_return(stream));
    bool lost = *failure && (*failure)->status == BERTH_ERROR_DEVICE_FAULT;
    return lost ? BERTH_ERROR_DEVICE_FAULT : BERTH_OK;
}

berth_status issue_launch(struct stream *stream, berth_task *task, double *seconds,
                          struct failure **failure)
{
    return launch(stream, task, NULL, seconds, failure);
}

static CUresult copy(struct driver *driver, const struct op *op, CUstream stream)
{
    if (!op->copy.to_context)
        return copy_async(driver, &op->copy.box, stream);
    return copy_across_async(driver, &op->copy.box, op->copy.to_context, op->copy.from_context,
                             stream);
}

static berth_status execute(struct gpu *gpu, struct op *op)
{
    struct device *device = gpu->device;
    CUstream stream = stream_handle(op->stream);
    /* After a fault, only the order is kept up, so that memory is still freed after its uses. */
    if (gpu->scheduler->fault && op->type != OP_WAIT && op->type != OP_RECORD)
        return BERTH_OK;

    switch (op->type) {
    case OP_WAIT:
        return marker_await(device, op->marker, stream);
    case OP_RECORD:
        return marker_record(device, op->marker, stream);
    case OP_COPY:
        return device_check(device, copy(device->driver, op, stream), "copying");
    case OP_MIGRATE: {
        /* Only a hint: the pages come anyway when a kernel touches them. */
        CUmemLocation here = device_location(device);
        CU(device->driver, MemPrefetchAsync)
        (as_device_pointer(op->migrate.address), op->migrate.bytes, here, 0, stream);
        return BERTH_OK;
    }
    default:
        return launch(op->stream, op->launch.task, op->launch.lap, op->launch.seconds,
                      &op->launch.failure);
    }
}

static berth_status execute_traced(struct gpu *gpu, struct op *op)
{
    activity_mark_begin(op->activity, stream_handle(op->stream));
    berth_status status = execute(gpu, op);
    activity_mark_end(op->activity, stream_handle(op->stream));
    return status;
}

bool issue_begin(struct gpu *gpu, bool *visiting)
{
    *visiting = !device_is_current(gpu->device);
    if (!*visiting || device_enter_insisting(gpu->device) == BERTH_OK)
        return true;
    issue_declare_fault(gpu->scheduler);
    return false;
}

void issue_end(struct gpu *gpu, bool visiting)
{
    if (visiting)
        device_leave(gpu->device);
}

/* Operations that can be issued now. */
struct batch {
    struct gpu *gpu;
    struct queue ops;
    uint64_t lanes;
    unsigned launches;
    struct op *last_launch;
    double launch_seconds; /* of that one */
    bool marks;
    bool serial; /* it is not for a crew */
};

static void execute_lanes(const struct batch *batch, uint64_t lanes)
{
    struct gpu *gpu = batch->gpu;
    bool visiting;
    if (!issue_begin(gpu, &visiting))
        return;
    QUEUE_EACH(op, &batch->ops, struct op, node)
        if ((lanes & BIT(op->stream->lane)) &&
            (op->activity ? execute_traced(gpu, op) : execute(gpu, op)) != BERTH_OK)
            issue_declare_fault(gpu->scheduler);
    issue_end(gpu, visiting);
}

static void execute_lane(void *batch, unsigned lane)
{
    execute_lanes(batch, BIT(lane));
}

/* Threads slow each other down, so only a launch that is made alone is timed. */
static void execute_all(struct batch *batch)
{
    struct gpu *gpu = batch->gpu;
    bool timed = batch->marks || ++gpu->batches % BATCHES_PER_CLOCK == 0;
    if (!batch->serial && batch->launches > 1) {
        crew_share(&gpu->crew, batch->lanes, execute_lane, batch);
    } else {
        if (timed && batch->last_launch)
            batch->last_launch->launch.seconds = &batch->launch_seconds;
        execute_lanes(batch, batch->lanes);
    }
    if (timed)
        gpu->issued_at = machine_now(gpu->scheduler->machine);
}

/* An event must be recorded before it is waited for, or it would count as complete. Within one
 * batch, only a single thread is sure to do so. */
static bool must_wait(struct gpu *gpu, const struct op *op)
{
    if (op->type != OP_WAIT || op->marker->issued)
        return op_is_collective(op);
    if (op->marker->gpu == gpu)
        return gpu->pace.shares;
    op->marker->gpu->awaited_by |= BIT(gpu->ordinal);
    return true;
}

static void add_launch(struct batch *batch, struct op *op)
{
    struct gpu *gpu = batch->gpu;
    const berth_task *task = op->launch.task;
    op->launch.lap = gpu->launched_brief || task_launch(task) ? NULL : stopwatch_choose(gpu, op);
    op->launch.seconds = NULL;
    batch->last_launch = op;
    batch->launches++;
    /* Lanes share the event that carries them to other streams. */
    batch->serial |= task->venue != &op->stream->venue || task_launch(task);
}

static struct batch take_issuable(struct gpu *gpu)
{
    struct batch batch = {.gpu = gpu, .serial = !gpu->pace.shares};
    struct queue *outbox = &gpu->dispatcher.outbox;
    for (struct op *op; (op = CONTAINER(outbox->first, struct op, node)) && !must_wait(gpu, op);) {
        if (op->type == OP_LAUNCH)
            add_launch(&batch, op);
        batch.lanes |= BIT(op->stream->lane);
        batch.marks |= op->type == OP_RECORD;
        batch.serial |= op->stream->current != &op->stream->venue;
        queue_push(&batch.ops, queue_pop(outbox));
    }
    return batch;
}

static void note_marker_issued(struct gpu *gpu, struct marker *marker)
{
    marker->issued = true;
    marker->issued_at = gpu->issued_at;
    EACH_BIT(other, gpu->awaited_by)
        role_call(&gpu->scheduler->gpus[other].dispatcher);
    gpu->awaited_by = 0;
    waiters_poke(gpu->scheduler);
}

void issue_note_done(struct gpu *gpu, struct op *op)
{
    struct scheduler *scheduler = gpu->scheduler;
    if (op->type == OP_WAIT) {
        marker_drop(op->marker);
    } else if (op->type == OP_RECORD) {
        note_marker_issued(gpu, op->marker);
    } else if (op->type == OP_LAUNCH) {
        if (task_adopt_failure(scheduler, op->launch.task, op->launch.failure))
            spoil_outputs(scheduler, op->launch.task);
        task_issued(scheduler, op->launch.task);
    } else if (op->activity) {
        trace_copy_issued(op->activity);
    }
    pool_give(&scheduler->ops, op);
}

static bool issue_batch(struct gpu *gpu)
{
    struct batch batch = take_issuable(gpu);
    if (!batch.ops.first)
        return false;
    scheduler_unlock(gpu->scheduler);
    execute_all(&batch);
    scheduler_lock(gpu->scheduler);
    pace_note_launch(&gpu->pace, batch.launch_seconds);
    for (struct op *op; (op = QUEUE_POP(&batch.ops, struct op, node));)
        issue_note_done(gpu, op);
    return true;
}

bool issue_outbox(struct gpu *gpu)
{
    if (!issue_batch(gpu))
        return collective_arrive(gpu);
    while (gpu->pace.shares && issue_batch(gpu))
        ;
    return true;
}
