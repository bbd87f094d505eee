#include "runtime/shipping.h"

#include "scheduler/chores.h"

static struct span *copy_box(struct span *copy, const struct span *box, unsigned rank)
{
    return box ? memcpy(copy, box, rank * sizeof *box) : NULL;
}

berth_task *shipping_new(berth_data *to, const struct span *to_box, berth_data *from,
                         const struct span *from_box)
{
    size_t boxes = (size_t)(to_box != NULL) + (from_box != NULL);
    berth_task *task = post_new_chore_with(to, JOB_COPY, NO_MEMORY,
                                           2 * sizeof(struct access) + sizeof(struct shipment) +
                                               boxes * to->rank * sizeof(struct span));
    if (!task)
        return NULL;
    struct shipment *shipment = (struct shipment *)&task->accesses[2];
    struct span *spans = (struct span *)(shipment + 1);
    struct span *read = copy_box(spans, from_box, to->rank);
    struct span *written = copy_box(spans + (read ? to->rank : 0), to_box, to->rank);
    *shipment = (struct shipment){.from_box = read, .to_box = written, .wanted = MEMORY_OF_TASK};
    task->args = shipment;
    task->access_count = 2;
    task->accesses[0] =
        (struct access){.data = from, .box = read, .memory = MEMORY_ANYWHERE, .mode = BERTH_READ};
    task->accesses[1] = (struct access){.data = to,
                                        .box = written,
                                        .memory = MEMORY_ANYWHERE,
                                        .index = 1,
                                        .mode = BERTH_WRITE,
                                        .gates = true};
    return task;
}

void shipping_post(berth_context *context, berth_task *chore)
{
    chore->in_window = true;
    context->scheduler.inbox.sender.window_entries++;
    post_job(context, &chore->job);
    chores_delegate(&context->scheduler);
}

void shipping_take_back(berth_context *context, berth_task *chore)
{
    if (chore)
        inbox_take_back(&context->scheduler.inbox, chore, chore->size_class);
}
