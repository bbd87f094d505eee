/* A task on its way in: the caller's description, checked, before anything has been changed. */
#ifndef BERTH_RUNTIME_DRAFT_H
#define BERTH_RUNTIME_DRAFT_H

#include "runtime/place.h"
#include "support/descriptor.h"

struct draft {
    berth_context *context;
    enum job_type type;
    bool lease, io;
    bool model; /* it is built to be recorded, so earlier tasks do not matter */
    berth_task_sizes sizes;
    const berth_task_desc *desc;
    const berth_kind *kind; /* never null */
    berth_kernel kernel;    /* with no function if there is none to launch */

    const char *name;
    berth_status (*body)(berth_task *task);
    const struct grid *grid; /* if it is a task for each member of that */
    size_t member_bytes;     /* to leave for a struct member */

    int device;
    int node;
    const struct site *site;
    memory_id foreign_memory; /* that of its site, if that is a caller's context; else NO_MEMORY */
    berth_place affine;       /* the affine place itself, unless the device does not say it all */
    uint64_t reaching;        /* the devices that it may run on, and that reach all that it names */
    bool on_callers_stream;
    bool hybrid;          /* the scheduler may yet give it to a CPU */
    size_t span_count;    /* of all its boxes */
    size_t halo_accesses; /* which follow those of its dependencies */
    size_t turn_count;    /* its dependencies that commute */
    bool has_lengths, has_replicas, reduces;

    /* For a caller that was compiled against other headers. */
    berth_task_desc converted_desc;
    berth_kind converted_kind;
};

/* Set `context`, `type`, `lease`, `io` and `model` first. It checks all that does not depend on
 * earlier tasks. But if it sets `grid`, the rest is left to draft_check_member. */
berth_status draft_check(struct draft *draft, const berth_task_desc *desc, berth_task_sizes sizes);

/* The parts of that which come out the same on every rank. The first needs only `context`, and
 * sets `sizes`, `desc`, `kind` and `name`. */
berth_status draft_read(struct draft *draft, const berth_task_desc *desc, berth_task_sizes sizes);
berth_status draft_check_use(const struct draft *draft, const berth_dep *dep);

/* For the member at a seat, whose own description has been put in `desc`. */
berth_status draft_check_member(struct draft *draft, const struct seat *seat);

/* Call these with the submission lock. The first checks the rest and makes the task, and changes
 * no value. The second is for a task that is about to be posted. */
berth_status draft_build(const struct draft *draft, berth_task **task);
void draft_note_writes(berth_task *task);

/* Lets automatic replay see a task that is complete, if it can take part. */
void draft_offer_for_replay(const struct draft *draft, berth_task *task);

/* Both, for a task that is not on a grid, with any broadcasts posted in between. */
berth_status draft_admit(const struct draft *draft, berth_task **task);

typedef berth_status model_visitor(void *user, const berth_task *task);

/* Shows the task that a model would be. Call it without the submission lock. */
berth_status draft_model(const struct draft *draft, model_visitor *visit, void *user);

static inline bool place_is_replicated(berth_place place)
{
    return place.kind == BERTH_PLACE_REPLICATED || place.kind == BERTH_PLACE_DEFERRED;
}

/* The memory of a dependency. The replica that a task gets is the one in its own. */
static inline berth_status draft_resolve(const struct draft *draft, const berth_dep *dep,
                                         memory_id *memory)
{
    bool own = dep->place.kind == BERTH_PLACE_AFFINE || place_is_replicated(dep->place) ||
               (dep->place.kind == BERTH_PLACE_AUTO && draft->site);
    return place_resolve(dep->data, own ? draft->affine : dep->place, draft->device, memory);
}

/* One of its dependencies, which is in `spare` if it needed converting. Null if that failed. */
static inline const berth_dep *draft_dep(const struct draft *draft, size_t index, berth_dep *spare)
{
    if (draft->sizes.dep == sizeof *spare)
        return &draft->desc->deps[index];
    const char *theirs = (const char *)draft->desc->deps + index * draft->sizes.dep;
    berth_status status =
        descriptor_read(spare, sizeof *spare, theirs, draft->sizes.dep, "berth_dep");
    return status == BERTH_OK ? spare : NULL;
}

static inline berth_status draft_refuse_null_dep(size_t index)
{
    return FAIL(BERTH_ERROR_INVALID, "the `data` of dependency %zu is null", index);
}

/* As draft_dep, for the first time. */
static inline berth_status draft_checked_dep(const struct draft *draft, size_t index,
                                             berth_dep *spare, const berth_dep **dep)
{
    if (!(*dep = draft_dep(draft, index, spare)))
        return BERTH_ERROR_UNSUPPORTED;
    return (*dep)->data ? BERTH_OK : draft_refuse_null_dep(index);
}

/* Puts the dependency before the calling thread's message. */
berth_status draft_refuse_dep(size_t index, const berth_data *data, berth_status status);

/* Puts the task's name, or a lease's datum, before the calling thread's message. */
berth_status draft_refuse(const struct draft *draft, berth_status status);

#endif
