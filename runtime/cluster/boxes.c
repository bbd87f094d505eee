/* Copying a box across ranks. Only the box travels, as a datum that its two ends make for it. */
#include "runtime/box_copy.h"
#include "runtime/cluster/calls.h"
#include "runtime/cluster/copies.h"
#include "runtime/cluster/deeds.h"
#include "runtime/cluster/partials.h"
#include "runtime/data.h"

static berth_status copy_or_fail(const struct side *to, const struct side *from,
                                 berth_task_desc desc)
{
    berth_context *context = to->data->context;
    berth_status status = box_copy_here(to, from, &desc);
    if (status == BERTH_OK)
        return BERTH_OK;
    TRY(scheduler_check_fault(&context->scheduler));
    box_copy_refuse(to->data, from->data, status);
    const berth_dep spoiled = berth_within(berth_write(to->data), to->given);
    desc.deps = &spoiled;
    desc.dep_count = 1;
    return deed_fail(context, "box copy", &desc, status);
}

static berth_status make_crate(const struct side *source, struct side *crate)
{
    berth_shape shape = datum_shape(source->data);
    for (unsigned axis = 0; axis < shape.rank; axis++)
        shape.extent[axis] = source->spans[axis].end - source->spans[axis].begin;
    *crate = (struct side){0};
    return data_define_own(source->data->context, datum_name(source->data), shape, &crate->data);
}

static berth_status ship(struct cluster *cluster, const struct side *to, const struct side *from,
                         const berth_task_desc *desc)
{
    struct trip trip = {from->data->sharing->owner, to->data->sharing->owner, desc->priority,
                        false};
    if (cluster->rank != trip.from && cluster->rank != trip.to)
        return deed_carry(cluster, NULL, trip);
    struct side crate;
    TRY(make_crate(from, &crate));
    berth_status status = BERTH_OK;
    if (cluster->rank == trip.from)
        status = copy_or_fail(
            &crate, from, (berth_task_desc){.on = berth_exec_host(), .priority = trip.priority});
    if (status == BERTH_OK)
        status = deed_carry(cluster, crate.data, trip);
    if (status == BERTH_OK && cluster->rank == trip.to)
        status = copy_or_fail(to, &crate, *desc);
    data_destroy_here(crate.data);
    return status;
}

static void mix_side(struct cluster *cluster, const struct side *side)
{
    cluster_mix(cluster, side->data->sharing->number);
    for (unsigned axis = 0; axis < side->data->rank; axis++) {
        cluster_mix(cluster, side->spans[axis].begin);
        cluster_mix(cluster, side->spans[axis].end);
    }
}

static berth_status play(struct cluster *cluster, const struct side *to, const struct side *from,
                         const berth_task_desc *desc)
{
    mix_side(cluster, to);
    mix_side(cluster, from);
    cluster_log(cluster, CALL_COPY_BOX, to->data, NULL);
    cluster->submitted_since_lease = true;
    TRY(partials_close(cluster, from->data));
    TRY(partials_close(cluster, to->data));
    int rank = to->data->sharing->owner;
    if (rank != from->data->sharing->owner && !copies_note_use(cluster, from->data, rank))
        TRY(ship(cluster, to, from, desc));
    else if (rank == cluster->rank)
        TRY(copy_or_fail(to, from, *desc));
    return copies_drop(cluster, to->data, NO_RANK);
}

berth_status cluster_copy_box(const struct side *to, const struct side *from,
                              const berth_task_desc *desc)
{
    struct cluster *cluster = to->data->context->cluster;
    TRY(cluster_enter(cluster, STEP_POSTING, "berth_data_copy_box"));
    return cluster_leave(cluster, play(cluster, to, from, desc));
}

/* The two have one owner. */
static berth_status carry_over(struct cluster *cluster, berth_data *to, berth_data *from)
{
    cluster_log(cluster, CALL_RESIZE, from, NULL);
    cluster->submitted_since_lease = true;
    TRY(partials_close(cluster, from));
    return from->sharing->owner == cluster->rank ? box_carry_over_here(to, from) : BERTH_OK;
}

/* It waits for no room, since a wait that failed on one rank would leave that with the old datum.
 */
berth_status cluster_carry_over(berth_data *to, berth_data *from)
{
    struct cluster *cluster = to->context->cluster;
    TRY(cluster_enter(cluster, STEP_BRIEF, "berth_data_resize"));
    return cluster_leave(cluster, carry_over(cluster, to, from));
}
