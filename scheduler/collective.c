#include "scheduler/collective.h"

#include "places/nccl.h"
#include "scheduler/body.h"
#include "scheduler/coherence.h"
#include "scheduler/dispatch.h"
#include "scheduler/issue.h"
#include "scheduler/lifecycle.h"
#include "scheduler/prepare.h"
#include "scheduler/regions.h"
#include "scheduler/spoil.h"
#include "scheduler/trace/trace.h"
#include "support/heap.h"

/* Ends every member, for the reason that one cannot run. */
static void call_off(struct scheduler *scheduler, berth_task *culprit, berth_status status)
{
    if (!culprit->failure)
        task_adopt_failure(scheduler, culprit, task_failure_new(culprit, status));
    EACH_IN_LOCKSTEP(member, culprit)
        if (!member->failure) {
            member->failure = failure_share(culprit->failure);
            scheduler->counters.tasks_skipped++;
        }
    EACH_IN_LOCKSTEP(member, culprit)
        prepare_set_aside(scheduler, member, status);
}

static berth_status prepare_each(struct scheduler *scheduler, berth_task **member)
{
    EACH_IN_LOCKSTEP(each, *member) {
        *member = each;
        TRY(prepare_task(scheduler, each));
    }
    return BERTH_OK;
}

/* Gets every member's copies going, so that they overlap. */
static berth_status start_each(struct scheduler *scheduler, berth_task **member, bool *waiting)
{
    EACH_IN_LOCKSTEP(each, *member) {
        *member = each;
        berth_status status = prepare_task(scheduler, each);
        if (status != BERTH_NOT_READY || !scheduler->obstacle.stream)
            TRY(status);
        *waiting |= status != BERTH_OK;
    }
    return BERTH_OK;
}

/* The most that planning can take, since it must not fail once it has begun. */
static berth_status reserve_for_all(struct scheduler *scheduler, const berth_task *any)
{
    size_t members = 0;
    size_t streams = (size_t)scheduler->machine->device_count * LANES;
    size_t regions = 0;
    EACH_IN_LOCKSTEP(member, any) {
        members++;
        EACH_ACCESS(access, member)
            EACH_REGION_IN(region, access->data, access->box)
                regions++;
    }
    size_t markers = 2 * streams + 2 * members;
    TRY(streams_reserve(scheduler, markers + members * (streams + 1) + regions, markers));
    return pool_reserve(&scheduler->doubted_writers, 2 * regions) ? BERTH_OK
                                                                  : NO_HEAP("a collective");
}

/* A pass may let go of the lock, and what it found may change meanwhile. One that follows a success
 * finds everything in place, and keeps the lock. On failure `*member` is the one in the way. */
static berth_status prepare_all(struct scheduler *scheduler, berth_task **member)
{
    bool waiting = false;
    TRY(start_each(scheduler, member, &waiting));
    if (waiting)
        TRY(prepare_each(scheduler, member));
    TRY(prepare_each(scheduler, member));
    return reserve_for_all(scheduler, *member);
}

void collective_plan(struct scheduler *scheduler, berth_task *member)
{
    berth_status status = prepare_all(scheduler, &member);
    if (status == BERTH_NOT_READY) {
        job_park(scheduler, &member->job);
        return;
    }
    if (status != BERTH_OK) {
        call_off(scheduler, member, status);
        return;
    }
    EACH_IN_LOCKSTEP(each, member) {
        doubts_pool(scheduler, each);
        /* No member may wait for a marker that comes after another's launch. */
        streams_mark_all(scheduler, &scheduler->gpus[each->device]);
    }
    EACH_IN_LOCKSTEP(each, member) {
        team_catch_up(each);
        coherence_gather_needs(scheduler, each);
        each->doubts = stamp_join(each->doubts, task_team(each)->doubts);
        dispatch_plan_launch(&scheduler->gpus[each->device], each, false);
    }
}

static struct op *next_op(const struct gpu *gpu)
{
    return CONTAINER(gpu->dispatcher.outbox.first, struct op, node);
}

static berth_status launch_member(struct op *op)
{
    struct device *device = op->stream->gpu->device;
    TRY(device_enter_insisting(device));
    berth_status status = issue_launch(op->stream, op->launch.task, NULL, &op->launch.failure);
    device_leave(device);
    return status;
}

/* Stops at a member that fails. If that is the first, its failure is returned, and nothing has been
 * launched. Any other leaves the earlier ones waiting, which is a fault. */
static struct failure *launch_members(struct scheduler *scheduler, struct op *const *ops,
                                      uint32_t count)
{
    for (uint32_t rank = 0; rank < count; rank++) {
        berth_status status = launch_member(ops[rank]);
        struct failure *failure = ops[rank]->launch.failure;
        if (status == BERTH_OK && failure && rank == 0) {
            ops[rank]->launch.failure = NULL;
            return failure;
        }
        if (status == BERTH_OK && failure)
            set_message("%s, which left the rest of its collective waiting", failure->message);
        if (status != BERTH_OK || failure) {
            issue_declare_fault(scheduler);
            break;
        }
    }
    return NULL;
}

/* NCCL enqueues nothing until the group ends, so a trace has to bracket it all. */
static void mark_members(struct op *const *ops, uint32_t count, activity_edge *edge)
{
    for (struct op *const *op = ops; op < ops + count; op++)
        if ((*op)->activity) // NOLINT(clang-analyzer-core.NullDereference): all have arrived
            activity_mark_on((*op)->stream->gpu->device, edge, (*op)->activity,
                             stream_handle((*op)->stream));
}

/* Returns the failure that all the members share, or null. */
static struct failure *launch_group(struct scheduler *scheduler, const struct team *team,
                                    struct op *const *ops, uint32_t count)
{
    berth_status status = nccl_group_start(scheduler->machine);
    if (status != BERTH_OK)
        return task_failure_new(team->first, status);
    struct failure *failure = launch_members(scheduler, ops, count);
    if (nccl_group_end(scheduler->machine) != BERTH_OK)
        issue_declare_fault(scheduler);
    return failure;
}

static void launch(struct scheduler *scheduler, const struct team *team)
{
    struct op *ops[MAX_DEVICES];
    uint32_t count = 0;
    EACH_IN_LOCKSTEP(member, team->first)
        ops[count++] = next_op(&scheduler->gpus[member->device]);
    scheduler->collectives_launching++;
    scheduler_unlock(scheduler);
    mark_members(ops, count, activity_mark_begin);
    struct failure *shared = scheduler->fault ? NULL : launch_group(scheduler, team, ops, count);
    mark_members(ops, count, activity_mark_end);
    scheduler_lock(scheduler);
    scheduler->collectives_launching--;

    for (uint32_t rank = 0; rank < count; rank++) {
        struct gpu *gpu = ops[rank]->stream->gpu;
        if (shared)
            ops[rank]->launch.failure = failure_share(shared);
        queue_pop(&gpu->dispatcher.outbox);
        issue_note_done(gpu, ops[rank]);
        role_call(&gpu->dispatcher);
    }
    failure_drop(shared);
}

bool collective_arrive(struct gpu *gpu)
{
    const struct op *op = next_op(gpu);
    if (!op || !op_is_collective(op))
        return false;
    struct team *team = task_collective(op->launch.task);
    team->arrived |= BIT(gpu->ordinal);
    if (team->arrived != team->communicator->grid->devices || team->launching)
        return false;
    team->launching = true;
    launch(gpu->scheduler, team);
    return true;
}

bool collectives_abort(struct scheduler *scheduler)
{
    if (scheduler->collectives_aborted || scheduler->collectives_launching)
        return false;
    scheduler->collectives_aborted = true;
    scheduler_unlock(scheduler);
    communicators_abort(&scheduler->communicators);
    scheduler_lock(scheduler);
    return true;
}
