#include "runtime/reduce.h"

#include "runtime/data.h"
#include "runtime/post.h"
#include "scheduler/chores.h"
#include "scheduler/reduction.h"
#include "support/heap.h"

#include <stdlib.h>

berth_status reduce_check(struct draft *draft, const berth_dep *dep)
{
    draft->reduces = true;
    if (draft->lease || draft->kind->collective == BERTH_ON)
        return FAIL(BERTH_ERROR_UNSUPPORTED, "a %s cannot reduce",
                    draft->lease ? "lease" : "collective");
    if (dep->place.kind != BERTH_PLACE_AFFINE || dep->box || dep->reach || dep->halo == BERTH_ON)
        return FAIL(BERTH_ERROR_INVALID,
                    "it is reduced into, by way of a whole copy where the task runs, so it takes "
                    "no place, box, reach or halo");
    return BERTH_OK;
}

static bool is_open(const berth_data *data)
{
    return data->upkeep & UPKEEP_REDUCTION;
}

static berth_status set_closer_aside(struct reduction *reduction)
{
    struct inbox *inbox = &reduction->target->context->scheduler.inbox;
    berth_task *closer = inbox_new_task(inbox, sizeof(struct task_room) + sizeof(struct reducer));
    if (!closer)
        return NO_HEAP("a reduction");
    struct reducer *reducer = (struct reducer *)((char *)closer + sizeof(struct task_room));
    *reducer = reduction->reducer;
    reducer_begin_task(closer, reducer);
    closer->reduces = true;
    closer->fenced = true;
    reduction->closer = closer;
    return BERTH_OK;
}

berth_status reduce_refuse_for_no_reducer(const berth_data *data)
{
    return FAIL(BERTH_ERROR_INVALID,
                "it has no reducer%s: see berth_data_reduce_by and berth_data_set_reducer",
                data->is_tile ? ", and a tile does not take its parent's" : "");
}

static berth_status prepare_one(const struct draft *draft, const struct access *access)
{
    const berth_task *task = access_task(access);
    struct reduction *reduction = access->data->reduction;
    if (!reduction)
        return reduce_refuse_for_no_reducer(access->data);
    for (uint32_t other = 0; other < draft->desc->dep_count; other++)
        if (task->accesses[other].data == access->data && other != access->index)
            return FAIL(BERTH_ERROR_INVALID, "it is reduced into, but dependency %u names it too",
                        other);
    return reduction->closer ? BERTH_OK : set_closer_aside(reduction);
}

berth_status reduce_prepare(const struct draft *draft, const berth_task *task)
{
    EACH_ACCESS(access, task) {
        berth_status status = access_contributes(access) ? prepare_one(draft, access) : BERTH_OK;
        if (status != BERTH_OK)
            return draft_refuse_dep(access->index, access->data, status);
    }
    return BERTH_OK;
}

static void open_reduction(berth_data *data, int32_t priority)
{
    struct reduction *reduction = data->reduction;
    reduction->closer->job.priority = priority;
    reducer_add_access(reduction->closer, data, data->defined ? BERTH_UPDATE : BERTH_WRITE);
    reducer_add_access(reduction->closer, reduction->stand_in, BERTH_UPDATE);
    data_note_write(data, NULL, NO_MEMORY);
    data->upkeep |= UPKEEP_REDUCTION;
    list_append(&data->context->open_reductions, &reduction->open);
}

void reduce_join(berth_task *task)
{
    EACH_ACCESS(access, task) {
        berth_data *data = access->data;
        if (!access_contributes(access))
            continue;
        access->gates = true;
        /* With no bytes there is nothing to copy, and it is an update like any other. */
        if (!data->bytes) {
            access->commutes = false;
            continue;
        }
        if (!is_open(data))
            open_reduction(data, task->job.priority);
        struct job *closer = &data->reduction->closer->job;
        if (task->job.priority > closer->priority)
            closer->priority = task->job.priority;
        access->data = data->reduction->stand_in;
        access->memory = access->data->home_memory;
    }
}

void reduce_close(berth_data *data)
{
    if (!is_open(data))
        return;
    struct reduction *reduction = data->reduction;
    data->upkeep &= (uint8_t)~UPKEEP_REDUCTION;
    list_remove(&data->context->open_reductions, &reduction->open);
    post_job(data->context, &reduction->closer->job);
    reduction->closer = NULL;
    chores_delegate(&data->context->scheduler);
}

void reduce_close_all(berth_context *context)
{
    while (context->open_reductions.first)
        reduce_close(CONTAINER(context->open_reductions.first, struct reduction, open)->target);
}

void reduce_detach(berth_data *data)
{
    struct reduction *reduction = data->reduction;
    berth_context *context = data->context;
    reduce_close(data);
    if (reduction->closer)
        inbox_take_back(&context->scheduler.inbox, reduction->closer,
                        reduction->closer->size_class);
    data->reduction = NULL;
    reduction->stand_in->farewell.type = JOB_RELEASE;
    post_job(context, &reduction->stand_in->farewell);
    chores_delegate(&context->scheduler);
}

void reduce_forget(berth_data *data)
{
    if (data->stands_in) {
        free(data->reduction);
        return;
    }
    lock_take(&data->context->submission);
    reduce_detach(data);
    lock_drop(&data->context->submission);
}
