#include "runtime/cluster/cluster.h"

#include "runtime/post.h"
#include "scheduler/body.h"
#include "scheduler/spoil.h"

static berth_status make_room_in_journal(struct cluster *cluster, bool may_block)
{
    struct scheduler *scheduler = &cluster->context->scheduler;
    if (journal_has_room(&cluster->courier->journal))
        return BERTH_OK;
    scheduler_lock(scheduler);
    if (may_block)
        courier_ask(cluster->courier, NULL);
    else if (scheduler->machine->stepped)
        courier_step(cluster->courier);
    scheduler_unlock(scheduler);
    TRY(scheduler_check_fault(scheduler));
    return may_block ? BERTH_OK
                     : FAIL(BERTH_NOT_READY, "this rank is %d calls ahead of another", MOST_LEAD);
}

/* What fills the window may be stuck behind a lease by way of other ranks, which none can see. */
static bool has_lease(struct cluster *cluster)
{
    struct scheduler *scheduler = &cluster->context->scheduler;
    if (!cluster->may_have_lease)
        return false;
    scheduler_lock(scheduler);
    cluster->may_have_lease = scheduler->openings.first;
    scheduler_unlock(scheduler);
    return cluster->may_have_lease;
}

static berth_status make_room(struct cluster *cluster, enum step_manner manner)
{
    berth_context *context = cluster->context;
    TRY(make_room_in_journal(cluster, manner != STEP_TRYING));
    uint64_t posted = context->scheduler.inbox.posted;
    if (manner == STEP_BRIEF || posted == cluster->posted_with_room || has_lease(cluster))
        return BERTH_OK;
    lock_take(&context->submission);
    berth_status status = post_make_room(context, manner != STEP_TRYING);
    lock_drop(&context->submission);
    if (status == BERTH_OK)
        cluster->posted_with_room = posted;
    return status;
}

berth_status cluster_enter(struct cluster *cluster, enum step_manner manner, const char *function)
{
    if (in_callback())
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "every rank must call %s alike, so a body or a callback may not", function);
    TRY(context_check_usable(cluster->context));
    lock_take(&cluster->lock);
    berth_status status = make_room(cluster, manner);
    if (status == BERTH_OK)
        post_overfilling = cluster->context;
    else
        lock_drop(&cluster->lock);
    return status;
}

berth_status cluster_leave(struct cluster *cluster, berth_status status)
{
    struct scheduler *scheduler = &cluster->context->scheduler;
    post_overfilling = NULL;
    if (status != BERTH_OK) {
        scheduler_lock(scheduler);
        spoil_everything_for(scheduler, status);
        scheduler_unlock(scheduler);
        bell_ring(&cluster->courier->role.bell);
        status = scheduler_check_fault(scheduler);
    }
    lock_drop(&cluster->lock);
    return status;
}

void cluster_log(struct cluster *cluster, enum call_type type, const berth_data *data,
                 const char *name)
{
    struct call *call = journal_next(&cluster->courier->journal);
    *call = (struct call){.datum = data ? data->sharing->number : 0, .type = (uint8_t)type};
    const char *shown = name ? name : data ? datum_name(data) : "";
    uint64_t hash = type;
    for (size_t at = 0; shown[at]; at++) {
        if (at < sizeof call->name)
            call->name[at] = shown[at];
        hash = hash * 131 + (name ? (uint8_t)shown[at] : 0);
    }
    cluster_mix(cluster, (name ? hash : type) * GOLDEN_RATIO + call->datum);
    call->fingerprint = cluster->fingerprint;
    cluster->steps++;
    journal_enter(cluster->courier);
}
