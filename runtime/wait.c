#include "runtime/wait.h"

#include "runtime/cluster/calls.h"
#include "runtime/data.h"
#include "runtime/post.h"
#include "runtime/reduce.h"
#include "runtime/replay/binding.h"
#include "runtime/replay/recording.h"
#include "scheduler/chores.h"
#include "scheduler/guest.h"
#include "scheduler/trace/trace.h"
#include "scheduler/waiter.h"
#include "support/heap.h"

#include <berth/interrupter.h>
#include <math.h>

static void unsettle_all_after_failure(berth_context *context)
{
    struct scheduler *scheduler = &context->scheduler;
    if (atomic_load(&scheduler->write_back_failed) &&
        atomic_exchange(&scheduler->write_back_failed, false))
        LIST_EACH(data, &context->data, berth_data, registered)
            data_unsettle(data);
}

/* Each write-back follows only its datum's last writer, so results go home while others run. A
 * fence leaves pageable memory out, as only the host can finish that copy. */
static berth_status post_write_backs(berth_context *context, bool for_fence)
{
    berth_status status = BERTH_OK;
    lock_take(&context->submission);
    reduce_close_all(context);
    unsettle_all_after_failure(context);
    for (struct link *link = context->unsettled.first, *next; link; link = next) {
        next = link->next;
        berth_data *data = CONTAINER(link, berth_data, unsettled);
        if (for_fence && data->home_memory == MEMORY_PAGEABLE)
            continue;
        berth_task *task = post_new_chore(data, JOB_WRITE_BACK, BERTH_READ, NO_MEMORY);
        if (!task) {
            status = NO_HEAP("writing data home");
            break;
        }
        task->hasty = for_fence;
        task->fenced = data->home_memory != MEMORY_PAGEABLE;
        list_remove(&context->unsettled, link);
        post_job(context, &task->job);
    }
    lock_drop(&context->submission);
    return status;
}

static struct failure *take_outcome(struct scheduler *scheduler)
{
    LIST_EACH(group, &scheduler->groups, berth_group, link) {
        failure_keep_first(&scheduler->unreported, group->unreported);
        failure_drop(group->unreported);
        group->unreported = NULL;
    }
    struct failure *outcome = scheduler->unreported;
    scheduler->unreported = NULL;
    return outcome;
}

berth_status berth_context_wait(berth_context *context)
{
    REQUIRE(context);
    TRY(check_may_wait(context, __func__));
    return context->cluster ? cluster_wait(context) : context_wait_here(context);
}

berth_status context_wait_here(berth_context *context)
{
    struct scheduler *scheduler = &context->scheduler;
    berth_status posted = post_write_backs(context, false);

    scheduler_lock(scheduler);
    berth_status status = wait_until_finished(scheduler, NULL, INFINITY);
    if (status == BERTH_OK && posted == BERTH_OK) {
        struct failure *outcome = take_outcome(scheduler);
        status = failure_report(&outcome);
    }
    if (scheduler->tracer)
        trace_flush(scheduler->tracer);
    scheduler_unlock(scheduler);
    TRY(scheduler_check_fault(scheduler));
    TRY(status);
    return posted == BERTH_OK ? BERTH_OK : NO_HEAP("writing data home");
}

void wait_until_idle(berth_context *context)
{
    struct scheduler *scheduler = &context->scheduler;
    berth_interrupter *interrupter = berth_thread_set_interrupter(NULL);
    scheduler_lock(scheduler);
    do {
        wait_until_finished(scheduler, NULL, INFINITY);
        admit_mail(scheduler);
    } while (scheduler->pending);
    scheduler_unlock(scheduler);
    berth_thread_set_interrupter(interrupter);
}

struct failure *wait_take_outcome(berth_context *context)
{
    struct scheduler *scheduler = &context->scheduler;
    scheduler_lock(scheduler);
    failure_keep_first(&scheduler->unreported, scheduler->fault);
    struct failure *outcome = take_outcome(scheduler);
    scheduler_unlock(scheduler);
    return outcome;
}

/* As a wait on the context, but it leaves failures for the next to report. */
static berth_status wait_for_homes(berth_context *context)
{
    TRY(post_write_backs(context, false));
    scheduler_lock(&context->scheduler);
    berth_status status = wait_until_finished(&context->scheduler, NULL, INFINITY);
    scheduler_unlock(&context->scheduler);
    return status;
}

berth_status berth_context_after(berth_context *context, berth_stream stream)
{
    REQUIRE(context);
    berth_recording *recording = recording_here(context);
    if (recording && binding_is_to(recording, stream))
        return BERTH_OK;
    TRY(check_not_recording(context, __func__));
    struct gpu *gpu;
    bool capturing = false;
    TRY(scheduler_check_fault(&context->scheduler));
    TRY(context_stream_gpu(context, stream, &capturing, &gpu));
    if (capturing) {
        TRY(context_check_alone(context, "a stream that is being captured"));
        TRY(check_may_block(context, "berth_context_after, on a stream that is being captured,"));
        TRY(wait_for_homes(context));
        return binding_open(context, gpu, stream);
    }
    scheduler_lock(&context->scheduler);
    berth_status status = guest_order_before(gpu, stream);
    scheduler_unlock(&context->scheduler);
    return status;
}

berth_status berth_context_fence(berth_context *context, berth_stream stream)
{
    REQUIRE(context);
    berth_recording *recording = recording_here(context);
    if (recording && binding_is_to(recording, stream))
        return binding_close(recording);
    TRY(check_may_wait(context, __func__));
    struct gpu *gpu;
    TRY(scheduler_check_fault(&context->scheduler));
    TRY(context_stream_gpu(context, stream, NULL, &gpu));
    berth_status status = post_write_backs(context, true);
    if (status != BERTH_OK) {
        chores_delegate(&context->scheduler);
        return status;
    }
    scheduler_lock(&context->scheduler);
    status = guest_fence(gpu, stream);
    scheduler_unlock(&context->scheduler);
    return status;
}
