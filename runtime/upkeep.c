#include "runtime/upkeep.h"

#include "runtime/family.h"
#include "runtime/reduce.h"

void upkeep_conclude(berth_data *data)
{
    reduce_close(data);
}

berth_status upkeep_prepare(berth_data *data, const struct intent *intent)
{
    if (!intent->access || !access_contributes(intent->access))
        upkeep_conclude(data);
    return data->upkeep & UPKEEP_TILES ? family_prepare(data, intent) : BERTH_OK;
}

berth_status upkeep_before_task(const berth_task *task)
{
    TRY(family_check_task(task));
    /* An open task can still be refused or called off after it is posted. */
    unsigned also = task->job.type == JOB_OPEN ? BERTH_READ : 0;
    EACH_ACCESS(access, task) {
        struct intent intent = {access->mode | also, access->box, access->memory, access};
        if (access_contributes(access) && !access->data->defined)
            intent.mode = BERTH_WRITE;
        TRY(upkeep_before_use(access->data, &intent));
    }
    return BERTH_OK;
}

void upkeep_before_write(berth_data *data, const struct span *box)
{
    upkeep_conclude(data);
    if (data->upkeep & UPKEEP_TILES)
        family_before_write(data, box);
}

void upkeep_before_release(berth_data *data)
{
    upkeep_conclude(data);
    if (!data->is_tile && data->family)
        family_recall_all(data->family, false);
}
