#include "runtime/cluster/deeds.h"

#include "runtime/data.h"
#include "runtime/post.h"
#include "runtime/shape.h"
#include "scheduler/courier/parcel.h"
#include "scheduler/reduction.h"

/* On success the caller holds the submission lock. */
static berth_status begin(berth_context *context, enum job_type type, size_t bytes,
                          berth_task **task)
{
    lock_take(&context->submission);
    if (!(*task = inbox_new_task(&context->scheduler.inbox, bytes))) {
        lock_drop(&context->submission);
        return NO_HEAP("a task");
    }
    (*task)->job.type = type;
    (*task)->device = ON_HOST;
    return BERTH_OK;
}

/* With no tiles, all that upkeep can mean is an open reduction. */
static void add_access(berth_task *task, berth_data *data, berth_mode mode, memory_id memory)
{
    upkeep_conclude(data);
    task->accesses[task->access_count] =
        (struct access){.data = data,
                        .memory = data->bytes ? memory : data->home_memory,
                        .index = task->access_count & (MOST_DEPS - 1),
                        .mode = mode & BERTH_UPDATE,
                        .gates = mode != BERTH_READ};
    task->access_count++;
}

/* A transfer takes plain bytes, so a home with gaps or with other strides goes through scratch. */
static bool needs_packing(const berth_data *data)
{
    if (data->bytes <= MOST_FREE_BYTES || data->home_memory > MEMORY_PINNED)
        return false;
    for (unsigned axis = 0; axis < data->rank; axis++)
        if (data->axes[axis].extent > 1 &&
            data->axes[axis].home_stride != datum_stride(data, MEMORY_ANYWHERE, axis))
            return true;
    return false;
}

berth_status deed_carry(struct cluster *cluster, berth_data *data, struct trip trip)
{
    cluster_mix(cluster, 0);
    bool sends = trip.from == cluster->rank;
    if (!sends && trip.to != cluster->rank)
        return BERTH_OK;
    size_t head = sizeof(berth_task) + 2 * sizeof(struct access);
    berth_task *task;
    TRY(begin(cluster->context, JOB_PARCEL, head + sizeof(struct parcel), &task));
    struct parcel *parcel = (struct parcel *)((char *)task + head);
    *parcel = (struct parcel){.extras = {.lengths = data->has_length ? parcel->lengths : NULL,
                                         .node = NO_NODE,
                                         .scratch_memory = MEMORY_PAGEABLE,
                                         .scratch_bytes = needs_packing(data) ? data->bytes : 0},
                              .key = cluster->fingerprint,
                              .peer = sends ? trip.to : trip.from,
                              .task = task};
    task->name = sends ? "send" : "receive";
    task->extras = &parcel->extras;
    task->job.priority = trip.priority;
    task->auxiliary = true;
    add_access(task, data, sends ? BERTH_READ : BERTH_WRITE, MEMORY_OF_HOST);
    if (!sends)
        data_note_write(data, NULL, MEMORY_OF_HOST);
    if (!sends && trip.takes_room && cluster->room)
        add_access(task, cluster->room, BERTH_READ, NO_MEMORY);
    post_in_window(cluster->context, task);
    return BERTH_OK;
}

berth_status deed_discard(struct cluster *cluster, berth_data *data, bool makes_room)
{
    berth_context *context = cluster->context;
    if (makes_room && !cluster->room)
        TRY(data_define_own(context, "room for copies", (berth_shape){0}, &cluster->room));
    berth_task *task;
    TRY(begin(context, JOB_DISCARD, sizeof *task + 2 * sizeof(struct access), &task));
    task->name = datum_name(data);
    add_access(task, data, BERTH_WRITE, NO_MEMORY);
    if (makes_room)
        add_access(task, cluster->room, BERTH_UPDATE, NO_MEMORY);
    data_note_discard(data);
    post_in_window(context, task);
    return BERTH_OK;
}

berth_status deed_combine(berth_data *data, berth_data *partial)
{
    berth_context *context = data->context;
    berth_task *task;
    TRY(begin(context, JOB_COMPUTE, sizeof(struct task_room) + sizeof(struct reducer), &task));
    struct reducer *reducer = (struct reducer *)((char *)task + sizeof(struct task_room));
    *reducer = data->reduction->reducer;
    reducer_begin_task(task, reducer);
    add_access(task, data, data->defined ? BERTH_UPDATE : BERTH_WRITE, NO_MEMORY);
    add_access(task, partial, BERTH_READ, NO_MEMORY);
    reducer_place_task(&context->scheduler, task, ON_HOST);
    task->fenced = true;
    data_note_write(data, NULL, NO_MEMORY);
    post_in_window(context, task);
    return BERTH_OK;
}

/* What the dependency would have written, which is all of its datum if its box makes no sense. */
static void add_loss(berth_task *task, const berth_dep *dep, struct span *spans)
{
    bool has_box = dep->box && !dep->data->has_length && box_check(dep->data, dep->box) == BERTH_OK;
    enum box_size size = has_box ? box_to_spans(dep->data, dep->box, spans) : BOX_WHOLE;
    if (size == BOX_EMPTY)
        return;
    add_access(task, dep->data, BERTH_WRITE, NO_MEMORY);
    struct access *access = &task->accesses[task->access_count - 1];
    access->box = size == BOX_WHOLE ? NULL : spans;
    data_note_write(dep->data, access->box, NO_MEMORY);
}

berth_status deed_fail(berth_context *context, const char *name, const berth_task_desc *desc,
                       berth_status status)
{
    struct failure *failure = failure_new(status, 0);
    size_t head = sizeof(berth_task) + desc->dep_count * sizeof(struct access);
    berth_task *task;
    status = begin(context, JOB_REFUSAL,
                   head + desc->dep_count * sizeof(struct span[BERTH_MAX_RANK]), &task);
    if (status != BERTH_OK) {
        failure_drop(failure);
        return status;
    }
    task->name = name;
    task->body_failure = failure;
    task->group = desc->group && desc->group->context == context ? desc->group : NULL;
    struct span *spans = (struct span *)((char *)task + head);
    for (size_t index = 0; index < desc->dep_count; index++)
        if (desc->deps[index].mode != BERTH_READ)
            add_loss(task, &desc->deps[index], spans + index * BERTH_MAX_RANK);
    post_in_window(context, task);
    return BERTH_OK;
}
