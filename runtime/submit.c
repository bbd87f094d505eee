/* Submitting tasks. */
#include "runtime/submit.h"

#include "runtime/cluster/calls.h"
#include "runtime/draft.h"
#include "runtime/grid_task.h"
#include "runtime/open.h"
#include "runtime/post.h"
#include "runtime/replay/record.h"

enum manner {
    PLAINLY,
    TRYING,
    AS_IO
};

static berth_status submit(berth_context *context, const berth_task_desc *desc,
                           berth_task_sizes sizes, enum manner manner)
{
    bool may_block = manner != TRYING;
    struct draft draft;
    draft.context = context;
    draft.type = JOB_COMPUTE;
    draft.lease = draft.model = false;
    draft.io = manner == AS_IO;
    TRY(draft_check(&draft, desc, sizes));
    berth_recording *recording = recording_here(context);
    if (recording)
        return record_task(recording, &draft);
    if (draft.grid)
        return grid_task_submit(&draft, may_block);
    if (draft.on_callers_stream && !may_block)
        return draft_refuse(&draft,
                            FAIL(BERTH_ERROR_INVALID, "a task on a caller's stream always blocks"));
    if (draft.on_callers_stream)
        return open_run_on_stream(&draft);

    berth_task *task = NULL;
    lock_take(&context->submission);
    berth_status status = post_make_room(context, may_block);
    if (status == BERTH_OK)
        status = draft_admit(&draft, &task);
    if (status == BERTH_OK)
        post_in_window(context, task);
    else
        lock_drop(&context->submission);
    return status;
}

berth_status submit_here(berth_context *context, const berth_task_desc *desc,
                         berth_task_sizes sizes)
{
    return submit(context, desc, sizes, PLAINLY);
}

berth_status berth_task_submit_sized(berth_context *context, const berth_task_desc *desc,
                                     berth_task_sizes sizes)
{
    REQUIRE(context);
    REQUIRE(desc);
    return context->cluster ? cluster_submit(context, desc, sizes, true)
                            : submit(context, desc, sizes, PLAINLY);
}

berth_status berth_task_try_submit_sized(berth_context *context, const berth_task_desc *desc,
                                         berth_task_sizes sizes)
{
    REQUIRE(context);
    REQUIRE(desc);
    return context->cluster ? cluster_submit(context, desc, sizes, false)
                            : submit(context, desc, sizes, TRYING);
}

berth_status submit_io(berth_context *context, const berth_task_desc *desc)
{
    return submit(context, desc, berth_task_sizes_here(), AS_IO);
}
