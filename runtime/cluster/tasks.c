/* Submitting a task on every rank, for one of them to run. */
#include "runtime/cluster/calls.h"
#include "runtime/cluster/copies.h"
#include "runtime/cluster/deeds.h"
#include "runtime/cluster/partials.h"
#include "runtime/draft.h"
#include "runtime/reduce.h"
#include "runtime/submit.h"

#include <limits.h>
#include <stdlib.h>

/* Those of a draft that has been read whole. */
#define EACH_DRAFT_DEP(dep, draft)                   \
    for (const berth_dep *dep = (draft)->desc->deps; \
         (dep) && (dep) < (draft)->desc->deps + (draft)->desc->dep_count; (dep)++)

static berth_status check_contribution(const struct draft *draft, const berth_data *data)
{
    if (!data->reduction)
        return reduce_refuse_for_no_reducer(data);
    size_t mentions = 0;
    EACH_DRAFT_DEP(dep, draft)
        mentions += dep->data == data;
    return mentions == 1 ? BERTH_OK
                         : FAIL(BERTH_ERROR_INVALID, "it is reduced into, but is named again");
}

/* The lower, the better its datum's owner suits the task. */
static unsigned claim_of(const berth_dep *dep)
{
    unsigned by_mode = dep->mode == BERTH_REDUCE ? 2 : dep->mode == BERTH_READ;
    return dep->data->token ? 3 + by_mode : by_mode;
}

/* A token has no value to overwrite, and its writers must come in order. */
static bool needs_value(const berth_dep *dep)
{
    return dep->mode != BERTH_WRITE || dep->box || dep->data->token;
}

/* What is the same about a task on every rank. */
struct gist {
    int rank;
    unsigned claim; /* that chose it */
    bool reduces;
    uint64_t facts;
};

static void add_to_gist(struct gist *gist, const berth_dep *dep)
{
    const struct sharing *sharing = dep->data->sharing;
    if (claim_of(dep) < gist->claim) {
        gist->claim = claim_of(dep);
        gist->rank = sharing->owner;
    }
    gist->reduces |= dep->mode == BERTH_REDUCE;
    gist->facts += (uint64_t)sharing->number << 8 | dep->mode << 1 | needs_value(dep);
    gist->facts *= GOLDEN_RATIO;
    gist->facts ^= gist->facts >> 32;
}

static berth_status find_gist(const struct draft *draft, struct gist *gist)
{
    const berth_task_desc *desc = draft->desc;
    *gist = (struct gist){.claim = UINT_MAX};
    for (size_t index = 0; index < desc->dep_count; index++) {
        const berth_dep *dep = &desc->deps[index];
        if (!dep->data)
            return draft_refuse_null_dep(index);
        berth_status status = draft_check_use(draft, dep);
        if (status != BERTH_OK)
            return draft_refuse_dep(index, dep->data, status);
        add_to_gist(gist, dep);
    }
    if (desc->rank_plus_one)
        gist->rank = (int)desc->rank_plus_one - 1;
    if (gist->reduces)
        EACH_DRAFT_DEP(dep, draft)
            if (dep->mode == BERTH_REDUCE && check_contribution(draft, dep->data) != BERTH_OK)
                return draft_refuse_dep((size_t)(dep - desc->deps), dep->data, BERTH_ERROR_INVALID);
    return BERTH_OK;
}

static berth_status send_inputs(struct cluster *cluster, const struct draft *draft, int rank)
{
    EACH_DRAFT_DEP(dep, draft) {
        if (dep->mode == BERTH_REDUCE) {
            TRY(partials_join(cluster, dep->data, rank));
            continue;
        }
        TRY(partials_close(cluster, dep->data));
        if (needs_value(dep))
            TRY(copies_fetch(cluster, dep->data, rank, draft->desc->priority));
        else
            copies_note_use(cluster, dep->data, rank);
    }
    return BERTH_OK;
}

/* The other ranks take it as submitted, so one that is refused here must still have its outcome. */
static berth_status run_here(const struct draft *draft)
{
    berth_status status = submit_here(draft->context, draft->desc, draft->sizes);
    TRY(scheduler_check_fault(&draft->context->scheduler));
    return status == BERTH_OK ? BERTH_OK
                              : deed_fail(draft->context, draft->name, draft->desc, status);
}

static berth_status play(struct cluster *cluster, const struct draft *draft,
                         const struct gist *gist)
{
    int rank = gist->rank;
    cluster_mix(cluster, gist->facts + (uint64_t)rank);
    cluster_log(cluster, CALL_SUBMIT, draft->desc->dep_count ? draft->desc->deps->data : NULL,
                draft->name);
    cluster->submitted_since_lease = true;
    TRY(send_inputs(cluster, draft, rank));
    if (rank == cluster->rank)
        TRY(run_here(draft));
    else
        atomic_store_explicit(&cluster->tasks_foreign, cluster->tasks_foreign + 1,
                              memory_order_relaxed);
    EACH_DRAFT_DEP(dep, draft)
        if (dep->mode != BERTH_READ && dep->mode != BERTH_REDUCE)
            TRY(copies_note_write(cluster, dep->data, rank, draft->desc->priority));
    return BERTH_OK;
}

static berth_status submit(const struct draft *draft, bool may_block)
{
    struct cluster *cluster = draft->context->cluster;
    struct gist gist;
    berth_status status = find_gist(draft, &gist);
    if (status != BERTH_OK)
        return draft_refuse(draft, status);
    TRY(cluster_enter(cluster, may_block ? STEP_POSTING : STEP_TRYING, "berth_task_submit"));
    return cluster_leave(cluster, play(cluster, draft, &gist));
}

/* For a caller that was compiled against other headers. */
static berth_status submit_converted(struct draft *draft, bool may_block)
{
    berth_task_desc desc = *draft->desc;
    berth_dep *deps = heap_allocate((desc.dep_count + 1) * sizeof *deps);
    berth_status status = deps ? BERTH_OK : NO_HEAP("a task");
    for (size_t index = 0; index < desc.dep_count && status == BERTH_OK; index++)
        if (!draft_dep(draft, index, &deps[index]))
            status = BERTH_ERROR_UNSUPPORTED;
    desc.deps = deps;
    draft->converted_desc = desc;
    draft->desc = &draft->converted_desc;
    draft->sizes.dep = sizeof *deps;
    status = status == BERTH_OK ? submit(draft, may_block) : draft_refuse(draft, status);
    free(deps);
    return status;
}

berth_status cluster_submit(berth_context *context, const berth_task_desc *desc,
                            berth_task_sizes sizes, bool may_block)
{
    struct draft draft;
    draft.context = context;
    draft.lease = false;
    berth_status status = draft_read(&draft, desc, sizes);
    if (status != BERTH_OK)
        return draft_refuse(&draft, status);
    draft.sizes.desc = sizeof *desc;
    return sizes.dep == sizeof(berth_dep) ? submit(&draft, may_block)
                                          : submit_converted(&draft, may_block);
}
