#include "scheduler/guest.h"

#include "scheduler/issue.h"
#include "scheduler/lanes.h"
#include "scheduler/lifecycle.h"
#include "scheduler/spoil.h"
#include "scheduler/waiter.h"

void guest_cancel(struct gpu *gpu, struct op *wait)
{
    marker_drop(wait->marker);
    pool_give(&gpu->scheduler->ops, wait);
}

static berth_status issue_waits(struct device *device, CUstream stream, const struct queue *waits)
{
    TRY(device_enter_insisting(device));
    berth_status status = BERTH_OK;
    QUEUE_EACH(wait, waits, struct op, node)
        if (status == BERTH_OK)
            status = marker_await(device, wait->marker, stream);
    device_leave(device);
    return status;
}

void guest_follow_berth(struct gpu *gpu, CUstream stream, struct queue *waits)
{
    struct scheduler *scheduler = gpu->scheduler;
    if (!waits->first)
        return;
    QUEUE_EACH(wait, waits, struct op, node)
        wait_for_marker(scheduler, wait->marker);

    scheduler_unlock(scheduler);
    berth_status status = issue_waits(gpu->device, stream, waits);
    scheduler_lock(scheduler);
    if (status != BERTH_OK)
        spoil_everything(scheduler);
    for (struct op *wait; (wait = QUEUE_POP(waits, struct op, node));)
        guest_cancel(gpu, wait);
}

berth_status guest_reserve(struct gpu *gpu, struct op **wait)
{
    struct scheduler *scheduler = gpu->scheduler;
    needs_begin(scheduler, NULL);
    TRY(needs_check_in_stream(scheduler, 0));
    *wait = op_new(scheduler, OP_WAIT);
    (*wait)->marker = marker_new(scheduler, gpu);
    return BERTH_OK;
}

struct stamp guest_stamp(struct gpu *gpu, CUstream stream, struct op *wait)
{
    struct scheduler *scheduler = gpu->scheduler;
    scheduler_unlock(scheduler);
    berth_status status = device_enter_insisting(gpu->device);
    if (status == BERTH_OK) {
        status = marker_record(gpu->device, wait->marker, stream);
        device_leave(gpu->device);
    }
    scheduler_lock(scheduler);
    if (status != BERTH_OK)
        spoil_everything(scheduler);

    wait->marker->issued = true;
    struct stream *follower = lane_for_guest(gpu);
    stream_enqueue(follower, wait);
    return stream_tick(scheduler, follower);
}

berth_status guest_order_before(struct gpu *gpu, CUstream stream)
{
    struct scheduler *scheduler = gpu->scheduler;
    struct op *wait;
    TRY(gpu_ensure_open(gpu));
    TRY(guest_reserve(gpu, &wait));
    struct stamp work = guest_stamp(gpu, stream, wait);

    admit_mail(scheduler);
    needs_add_from_now_on(scheduler, work);
    return scheduler_check_fault(scheduler);
}

berth_status guest_fence(struct gpu *gpu, CUstream stream)
{
    struct scheduler *scheduler = gpu->scheduler;
    TRY(wait_until_issued(scheduler));
    needs_begin(scheduler, NULL);
    needs_add(scheduler, stamp_make(scheduler->devices, BIT(LANE_MOVER) - 1, scheduler->tick));
    TRY(needs_check_in_stream(scheduler, 0));
    struct queue waits = {0};
    needs_hand_over(scheduler, &waits);
    guest_follow_berth(gpu, stream, &waits);
    return scheduler_check_fault(scheduler);
}
