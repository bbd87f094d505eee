/* A task on its way in: the caller's description, checked, before anything has been changed. */
#ifndef BERTH_RUNTIME_DRAFT_H
#define BERTH_RUNTIME_DRAFT_H

#include "runtime/context.h"
#include "support/descriptor.h"

struct draft {
    berth_context *context;
    enum job_type type;
    bool lease, io;
    berth_task_sizes sizes;
    const berth_task_desc *desc;
    const berth_kind *kind; /* never null */
    berth_kernel kernel;    /* with no function if there is none to launch */

    const char *name;
    berth_status (*body)(berth_task *task);
    int device;
    uint64_t reaching; /* the devices that can reach all the places that it names */
    bool on_callers_stream;
    size_t span_count; /* of all its boxes */
    bool has_lengths;

    /* For a caller that was compiled against other headers. */
    berth_task_desc converted_desc;
    berth_kind converted_kind;
};

/* Set `context`, `type`, `lease` and `io` first. It checks all that does not depend on earlier
 * tasks. */
berth_status draft_check(struct draft *draft, const berth_task_desc *desc, berth_task_sizes sizes);

/* Checks the rest and makes the task, which must then be posted. Call it with the submission lock.
 */
berth_status draft_build(const struct draft *draft, berth_task **task);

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

/* Puts the task's name before the calling thread's message. */
berth_status draft_refuse(const struct draft *draft, berth_status status);

#endif
