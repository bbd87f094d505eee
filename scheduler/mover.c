#include "scheduler/mover.h"

#include "scheduler/future/homeward.h"
#include "scheduler/future/prefetch.h"
#include "scheduler/retire.h"
#include "scheduler/spoil.h"
#include "scheduler/trace/trace.h"

static berth_status move(struct gpu *gpu, const struct op *op)
{
    bool upload = is_device_memory(op->copy.to);
    if (!upload && !is_device_memory(op->copy.from)) {
        copy_on_host(gpu->scheduler->machine, &op->copy.box);
        return BERTH_OK;
    }
    TRY(device_enter_insisting(gpu->device));
    CUresult result = staging_copy(&gpu->staging, &op->copy.box, upload);
    device_leave(gpu->device);
    return device_check(gpu->device, result, "copying pageable memory");
}

bool mover_step(struct gpu *gpu)
{
    struct scheduler *scheduler = gpu->scheduler;
    struct role *mover = &gpu->mover;
    struct op *op = mover->taken ? NULL : QUEUE_POP(&mover->outbox, struct op, node);
    if (!op)
        return false;
    mover->taken = true;
    scheduler_unlock(scheduler);
    activity_begin(op->activity, NULL);
    berth_status status = scheduler->fault ? BERTH_OK : move(gpu, op);
    activity_end(op->activity, NULL);
    scheduler_lock(scheduler);
    if (op->activity)
        trace_copy_issued(op->activity);
    mover->taken = false;
    if (status != BERTH_OK)
        spoil_everything(scheduler);

    const struct op *next = CONTAINER(mover->outbox.first, struct op, node);
    stream_reach(scheduler, op->stream, next ? next->copy.tick - 1 : op->stream->planned);
    pool_give(&scheduler->ops, op);
    if (!next && (prefetch_has_work(gpu) || homeward_has_work(gpu)))
        role_call(&gpu->dispatcher);
    return true;
}
