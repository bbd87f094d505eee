#include "runtime/replay/blanks.h"

#include <stdlib.h>

struct blank {
    bool is_blank;
    uint32_t discard; /* the step that made it so, or NO_INDEX */
};

static struct blank *blank_of(const berth_recording *recording, struct blank *blanks,
                              const berth_data *data)
{
    uint32_t number = roster_find(&recording->roster, data);
    return number == NO_INDEX ? NULL : &blanks[number];
}

static void note_use(struct lowered *lowered, struct access *access, struct blank *blank)
{
    const berth_task *task = access_task(access);
    if (task_merges(task) && access_writes(access))
        access->mode = BERTH_WRITE;
    if (access->mode == BERTH_WRITE && !access->box && blank->discard != NO_INDEX)
        lowered->steps.items[blank->discard].task->abandoned = true;
    blank->is_blank = false;
}

static void leave_out_abandoned(struct lowered *lowered)
{
    uint32_t kept = 0;
    for (uint32_t index = 0; index < lowered->steps.count; index++) {
        struct step step = lowered->steps.items[index];
        if (step.task && step.task->abandoned) {
            free(step.task);
            continue;
        }
        lowered->steps.items[kept] = step;
        lowered->lines.items[kept++] = lowered->lines.items[index];
    }
    lowered->steps.count = lowered->lines.count = kept;
}

berth_status blanks_fill(berth_recording *recording, struct lowered *lowered)
{
    struct blank *blanks = heap_allocate((recording->names.count + 1) * sizeof *blanks);
    if (!blanks)
        return NO_HEAP("a recording");
    lock_take(&recording->context->submission);
    VECTOR_EACH(name, &recording->names)
        blanks[name - recording->names.items] = (struct blank){
            name->temporary && !name->data->defined && !name->data->upkeep, NO_INDEX};
    lock_drop(&recording->context->submission);

    uint32_t known_from = 0; /* a line that is submitted as it is may do anything */
    for (uint32_t index = 0; index < lowered->steps.count; index++) {
        berth_task *task = lowered->steps.items[index].task;
        if (!task) {
            known_from = index + 1;
            continue;
        }
        EACH_ACCESS(access, task) {
            struct blank *blank = blank_of(recording, blanks, access->data);
            if (blank && task->job.type == JOB_DISCARD)
                *blank = (struct blank){access->data->bytes > 0, index};
            else if (blank && blank->is_blank &&
                     (blank->discard == NO_INDEX ? !known_from : blank->discard >= known_from))
                note_use(lowered, access, blank);
        }
    }
    free(blanks);
    leave_out_abandoned(lowered);
    return BERTH_OK;
}
