#include "runtime/upkeep.h"

berth_status upkeep_prepare(UNUSED berth_data *data, UNUSED const struct intent *intent)
{
    return BERTH_OK;
}

berth_status upkeep_before_task(const berth_task *task)
{
    /* An open task can still be refused or called off after it is posted. */
    unsigned also = task->job.type == JOB_OPEN ? BERTH_READ : 0;
    EACH_ACCESS(access, task) {
        struct intent intent = {access->mode | also, access->box, access->memory, access};
        TRY(upkeep_before_use(access->data, &intent));
    }
    return BERTH_OK;
}

void upkeep_before_write(UNUSED berth_data *data, UNUSED const struct span *box)
{
}

void upkeep_before_release(UNUSED berth_data *data)
{
}
