/* The steps that are not tasks. */
#include "runtime/cluster/calls.h"
#include "runtime/cluster/copies.h"
#include "runtime/cluster/deeds.h"
#include "runtime/cluster/partials.h"
#include "runtime/data.h"
#include "runtime/data_requests.h"
#include "runtime/wait.h"
#include "scheduler/body.h"
#include "scheduler/deadlock.h"

#include <berth/interrupter.h>
#include <stdlib.h>

berth_status cluster_share(berth_data *data, int owner)
{
    struct cluster *cluster = data->context->cluster;
    if (!(data->sharing = heap_allocate(sizeof *data->sharing)))
        return NO_HEAP("a datum");
    TRY(cluster_enter(cluster, STEP_BRIEF, "berth_data_define"));
    *data->sharing = (struct sharing){owner, ++cluster->data_defined, .data = data};
    cluster_mix(cluster, (uint64_t)owner << 3 | (uint64_t)data->token << 2 |
                             (uint64_t)data->read_only << 1 | (uint64_t)data->has_length);
    cluster_mix(cluster, data->element_size);
    for (unsigned axis = 0; axis < data->rank; axis++)
        cluster_mix(cluster, data->axes[axis].extent);
    cluster_log(cluster, CALL_DEFINE, data, NULL);
    return cluster_leave(cluster, BERTH_OK);
}

void sharing_free(struct sharing *sharing)
{
    if (sharing)
        free(sharing->holders.items);
    free(sharing);
}

/* Within a step that has been entered. */
static berth_status begin_on(berth_data *data, enum call_type type, uint64_t facts)
{
    struct cluster *cluster = data->context->cluster;
    cluster_mix(cluster, facts);
    cluster_log(cluster, type, data, NULL);
    return partials_close(cluster, data);
}

berth_status cluster_note_reducer(berth_data *data, uint64_t facts)
{
    struct cluster *cluster = data->context->cluster;
    TRY(cluster_enter(cluster, STEP_BRIEF, "berth_data_set_reducer"));
    return cluster_leave(cluster, begin_on(data, CALL_SET_REDUCER, facts));
}

static berth_status discard(struct cluster *cluster, berth_data *data)
{
    TRY(begin_on(data, CALL_DISCARD, 0));
    TRY(copies_drop(cluster, data, NO_RANK));
    return data->sharing->owner == cluster->rank ? deed_discard(cluster, data, false) : BERTH_OK;
}

berth_status cluster_discard(berth_data *data)
{
    struct cluster *cluster = data->context->cluster;
    TRY(cluster_enter(cluster, STEP_POSTING, "berth_data_discard"));
    return cluster_leave(cluster, discard(cluster, data));
}

static berth_status gather(struct cluster *cluster, berth_data *data, int rank)
{
    TRY(begin_on(data, CALL_GATHER, (uint64_t)rank));
    return copies_gather(cluster, data, rank);
}

berth_status berth_data_gather(berth_data *data, int rank)
{
    REQUIRE(data);
    if (rank != BERTH_EVERY_RANK)
        TRY(context_check_rank(data->context, rank));
    struct cluster *cluster = data->context->cluster;
    if (!cluster)
        return context_check_usable(data->context);
    TRY(cluster_enter(cluster, STEP_POSTING, __func__));
    return cluster_leave(cluster, gather(cluster, data, rank));
}

/* This rank's copy stays, so that one that was gathered still reaches its wrapped memory. */
static berth_status bid_farewell(berth_data *data, enum call_type type)
{
    struct cluster *cluster = data->context->cluster;
    TRY(begin_on(data, type, 0));
    return copies_drop(cluster, data, cluster->rank);
}

/* After a fault no table is looked at again, so they may go on naming it. */
void cluster_destroy_datum(berth_data *data)
{
    struct cluster *cluster = data->context->cluster;
    if (in_callback())
        return;
    if (cluster_enter(cluster, STEP_BRIEF, "berth_data_destroy") == BERTH_OK)
        cluster_leave(cluster, bid_farewell(data, CALL_DESTROY_DATUM));
    data_destroy_here(data);
}

/* What is stuck behind a lease on one rank would leave the others waiting, with no way to tell. */
static berth_status check_nothing_held(struct scheduler *scheduler)
{
    scheduler_lock(scheduler);
    berth_status status = deadlock_check_nothing_held(scheduler);
    scheduler_unlock(scheduler);
    return status == BERTH_OK ? status : FAIL(status, "across ranks, %s", berth_last_error());
}

berth_status cluster_begin_acquire(berth_data *data, berth_mode mode)
{
    struct cluster *cluster = data->context->cluster;
    TRY(cluster_enter(cluster, STEP_BRIEF, "berth_data_acquire"));
    berth_status status = BERTH_OK;
    if (cluster->submitted_since_lease)
        status = check_nothing_held(&data->context->scheduler);
    if (status != BERTH_OK) {
        cluster_leave(cluster, BERTH_OK);
        return status;
    }
    cluster->submitted_since_lease = false;
    cluster->may_have_lease = true;
    status = begin_on(data, CALL_ACQUIRE, mode);
    if (status == BERTH_OK && (mode != BERTH_WRITE || data->token))
        status = copies_gather(cluster, data, BERTH_EVERY_RANK);
    return status == BERTH_OK ? BERTH_OK : cluster_leave(cluster, status);
}

berth_status cluster_end_acquire(berth_data *data, berth_mode mode)
{
    struct cluster *cluster = data->context->cluster;
    berth_status status = mode == BERTH_READ ? BERTH_OK : copies_drop(cluster, data, cluster->rank);
    if (status == BERTH_OK && mode != BERTH_READ && data->sharing->owner != cluster->rank)
        status = deed_discard(cluster, data, false);
    return cluster_leave(cluster, status);
}

static berth_status begin_wait(struct cluster *cluster, enum call_type type, berth_data *data)
{
    if (data)
        return type == CALL_UNWRAP ? bid_farewell(data, type) : begin_on(data, type, 0);
    cluster_log(cluster, type, NULL, NULL);
    return partials_close_all(cluster);
}

static berth_status wait_here(berth_context *context, enum call_type type, berth_data *data)
{
    berth_interrupter *interrupter = berth_thread_set_interrupter(NULL);
    berth_status status = type == CALL_UNWRAP ? data_unwrap_here(data)
                          : data              ? data_wait_here(data)
                                              : context_wait_here(context);
    berth_thread_set_interrupter(interrupter);
    return status;
}

/* After a fault there is nothing to agree on, but this rank's memory must still be let go of. */
static berth_status wait_together(berth_context *context, enum call_type type, berth_data *data)
{
    struct cluster *cluster = context->cluster;
    struct scheduler *scheduler = &context->scheduler;
    TRY(check_nothing_held(scheduler));
    if (cluster_enter(cluster, STEP_BRIEF, "a wait") != BERTH_OK)
        return wait_here(context, type, data);
    berth_status status = begin_wait(cluster, type, data);
    if (status != BERTH_OK) {
        cluster_leave(cluster, status);
        return wait_here(context, type, data);
    }
    status = wait_here(context, type, data);
    scheduler_lock(scheduler);
    status = ballot_hold(cluster->courier, cluster->fingerprint | 1, status);
    scheduler_unlock(scheduler);
    cluster_leave(cluster, BERTH_OK);
    return status;
}

berth_status cluster_unwrap(berth_data *data)
{
    return wait_together(data->context, CALL_UNWRAP, data);
}

berth_status cluster_wait_for_datum(berth_data *data)
{
    return wait_together(data->context, CALL_WAIT_FOR_DATUM, data);
}

berth_status cluster_wait(berth_context *context)
{
    return wait_together(context, CALL_WAIT, NULL);
}

berth_status cluster_last_wait(berth_context *context)
{
    return wait_together(context, CALL_DESTROY, NULL);
}
