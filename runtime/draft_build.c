#include "runtime/data.h"
#include "runtime/draft.h"
#include "runtime/family.h"
#include "runtime/halo.h"
#include "runtime/reduce.h"
#include "runtime/replicas.h"
#include "runtime/shape.h"
#include "scheduler/opening.h"
#include "scheduler/replay/likeness.h"
#include "scheduler/team.h"
#include "scheduler/turns.h"
#include "support/heap.h"

/* One core, roughly. Timings correct it where that matters. */
static const double CORE_FLOPS_PER_SECOND = 40e9;
static const double CORE_BYTES_PER_SECOND = 10e9;
static const double LONGEST_TASK_SECONDS = 1e6;

static berth_status check_reads_are_defined(const struct draft *draft)
{
    for (size_t index = 0; index < draft->desc->dep_count; index++) {
        berth_dep spare;
        struct span spans[BERTH_MAX_RANK];
        const berth_dep *dep = draft_dep(draft, index, &spare);
        if (dep->mode == BERTH_WRITE || dep->mode == BERTH_REDUCE || dep->data->defined ||
            (dep->box && box_to_spans(dep->data, dep->box, spans) == BOX_EMPTY))
            continue;
        set_message("it is read, but was never written, or was discarded");
        if (!draft->lease)
            draft_refuse_dep(index, dep->data, BERTH_ERROR_UNINITIALIZED);
        return draft_refuse(draft, BERTH_ERROR_UNINITIALIZED);
    }
    return BERTH_OK;
}

static float estimate_seconds(const struct draft *draft, int on)
{
    const struct scheduler *scheduler = &draft->context->scheduler;
    berth_cost cost = draft->desc->cost;
    if (cost.flops > 0 || cost.bytes > 0) {
        const struct device *device = NULL;
        if (on != ON_HOST)
            device = (on >= 0 ? &scheduler->gpus[on] : scheduler_first_gpu(scheduler))->device;
        double arithmetic =
            cost.flops / (device ? device->flops_per_second : CORE_FLOPS_PER_SECOND);
        double traffic = cost.bytes / (device ? device->bytes_per_second : CORE_BYTES_PER_SECOND);
        cost.seconds += arithmetic > traffic ? arithmetic : traffic;
    }
    return (float)(cost.seconds < LONGEST_TASK_SECONDS ? cost.seconds : LONGEST_TASK_SECONDS);
}

/* Where the parts of a task's block start. Zero for a part that it lacks. */
struct layout {
    size_t args, spans, kernel, extras, lengths, opening, member, turns;
    size_t bytes;
};

static size_t lay(struct layout *layout, size_t bytes)
{
    layout->bytes += bytes;
    return bytes ? layout->bytes - bytes : 0;
}

static bool is_restricted(const struct draft *draft)
{
    return draft->device == ON_ANY_DEVICE && draft->reaching != draft->context->scheduler.devices;
}

static struct layout lay_out(const struct draft *draft)
{
    const berth_task_desc *desc = draft->desc;
    bool open = draft->type == JOB_OPEN;
    bool extras = open || draft->has_lengths || desc->scratch_bytes ||
                  draft->kind->status_word == BERTH_ON || draft->grid || draft->site ||
                  draft->node != NO_NODE || is_restricted(draft) || draft->halo_accesses ||
                  draft->turn_count || draft->hybrid;
    size_t accesses = desc->dep_count + draft->halo_accesses;
    struct layout layout = {.bytes = sizeof(berth_task) + accesses * sizeof(struct access)};
    layout.bytes = round_up(layout.bytes, ARGS_ALIGNMENT);
    layout.args = lay(&layout, round_up(desc->args_size, sizeof(uint64_t)));
    layout.spans = lay(&layout, draft->span_count * sizeof(struct span));
    layout.kernel = lay(&layout, draft->kernel.function ? sizeof(berth_kernel) : 0);
    layout.extras = lay(&layout, extras ? sizeof(struct extras) : 0);
    layout.lengths = lay(&layout, draft->has_lengths ? desc->dep_count * sizeof(uint64_t) : 0);
    layout.opening = lay(&layout, open ? sizeof(struct opening) : 0);
    layout.member = lay(&layout, draft->grid ? draft->member_bytes : 0);
    if (draft->turn_count)
        layout.turns = lay(&layout, sizeof(struct turns) + draft->turn_count * sizeof(struct turn));
    return layout;
}

static void *part(berth_task *task, size_t offset)
{
    return (char *)task + offset;
}

/* Returns whether some datum needs upkeep. */
static bool fill_accesses(const struct draft *draft, berth_task *task, struct span *spans)
{
    unsigned upkeep = 0;
    for (uint32_t index = 0; index < task->access_count; index++) {
        berth_dep spare;
        const berth_dep *dep = draft_dep(draft, index, &spare);
        berth_data *data = dep->data;
        struct access *access = &task->accesses[index];
        *access = (struct access){.data = data,
                                  .index = index & (MOST_DEPS - 1),
                                  .mode = dep->mode & BERTH_UPDATE,
                                  .gates = dep->mode != BERTH_READ && dep->mode != BERTH_REDUCE,
                                  .commutes = dep->mode > BERTH_UPDATE};
        draft_resolve(draft, dep, &access->memory);

        enum box_size size = dep->box ? box_to_spans(data, dep->box, spans) : BOX_WHOLE;
        if (size != BOX_WHOLE) {
            access->box = spans;
            spans += data->rank;
        }
        if (size == BOX_EMPTY)
            access->mode = 0;
        upkeep |= data->upkeep;
    }
    return upkeep;
}

void draft_note_writes(berth_task *task)
{
    EACH_ACCESS(access, task)
        if (access_writes(access) && !access_contributes(access))
            data_note_write(access->data, access->box, access->memory);
    if (task->reduces)
        reduce_join(task);
}

static const berth_kernel *fill_kernel(berth_kernel *kernel, const berth_kernel *given)
{
    *kernel = *given;
    for (int axis = 0; axis < 3; axis++) {
        kernel->grid[axis] += !kernel->grid[axis];
        kernel->block[axis] += !kernel->block[axis];
    }
    return kernel;
}

static memory_id scratch_memory(const struct draft *draft)
{
    memory_id memory = draft->device == ON_HOST ? MEMORY_PAGEABLE : MEMORY_OF_TASK;
    return draft->foreign_memory == NO_MEMORY ? memory : draft->foreign_memory;
}

static void fill_turns(berth_task *task, struct turns *turns)
{
    *turns = (struct turns){0};
    EACH_ACCESS(access, task)
        if (access->commutes && !access_contributes(access))
            turns->each[turns->count++] = (struct turn){.access = access};
    task->extras->turns = turns;
    task->takes_turns = true;
}

static void fill_extras(const struct draft *draft, berth_task *task, const struct layout *layout)
{
    task->extras = part(task, layout->extras);
    *task->extras = (struct extras){
        .lengths = layout->lengths ? part(task, layout->lengths) : NULL,
        .member = layout->member ? part(task, layout->member) : NULL,
        .site = draft->site,
        .eligible = is_restricted(draft) ? draft->reaching : 0,
        .node = draft->node,
        .host_body = draft->hybrid ? draft->kind->cpu : NULL,
        .host_seconds = draft->hybrid ? estimate_seconds(draft, ON_HOST) : 0,
        .scratch_memory = scratch_memory(draft),
        .scratch_bytes = draft->desc->scratch_bytes,
        .wants_status_word = draft->kind->status_word == BERTH_ON,
    };
    if (layout->turns)
        fill_turns(task, part(task, layout->turns));
    if (!layout->opening)
        return;
    task->extras->opening = part(task, layout->opening);
    *task->extras->opening = (struct opening){
        .scheduler = &draft->context->scheduler,
        .task = task,
        .owner = pthread_self(),
        .on_callers_stream = draft->on_callers_stream,
        .own = {.stream = draft->on_callers_stream ? draft->desc->on.detail : NULL,
                .borrowed = true},
    };
}

/* They are padded with zeros, for task_signature. */
static void fill_args(berth_task *task, char *args, const berth_task_desc *desc)
{
    memset(args + round_up(desc->args_size, sizeof(uint64_t)) - sizeof(uint64_t), 0,
           sizeof(uint64_t));
    task->args = memcpy(args, desc->args, desc->args_size);
    task->args_size = (uint16_t)min_u64(desc->args_size, UINT16_MAX);
}

void draft_offer_for_replay(const struct draft *draft, berth_task *task)
{
    berth_switch replayable = draft->kind->replayable;
    if (!draft->context->scheduler.auto_replay ||
        (draft->desc->kernel ? replayable == BERTH_OFF : replayable != BERTH_ON) ||
        task->seconds > WEIGHTY_SECONDS || task->job.priority || task->reduces ||
        task->takes_turns || !task_suits_graphs(task))
        return;
    task->job.replayable = true;
    task->job.key = task_signature(task);
}

/* If this fails, the task is taken back. */
static berth_status keep_up(const struct draft *draft, berth_task *task)
{
    berth_status status = draft->halo_accesses ? halo_add_accesses(draft, task) : BERTH_OK;
    if (status == BERTH_OK)
        status = draft->model ? family_check_task(task) : upkeep_before_task(task);
    if (status == BERTH_OK && draft->reduces)
        status = reduce_prepare(draft, task);
    if (status == BERTH_OK)
        return BERTH_OK;
    inbox_take_back(&draft->context->scheduler.inbox, task, task->size_class);
    return draft_refuse(draft, status);
}

berth_status draft_build(const struct draft *draft, berth_task **task)
{
    const berth_task_desc *desc = draft->desc;
    if (!draft->model)
        TRY(check_reads_are_defined(draft));
    struct layout layout = lay_out(draft);
    berth_task *made = inbox_new_task(&draft->context->scheduler.inbox, layout.bytes);
    if (!made)
        return NO_HEAP("a task");

    made->job.type = draft->type;
    made->job.priority = desc->priority;
    made->name = draft->name;
    made->body = draft->body;
    made->group = desc->group;
    made->seconds = estimate_seconds(draft, draft->device);
    made->device = (int8_t)draft->device;
    made->fenced = draft->type == JOB_COMPUTE;
    made->lease = draft->lease;
    made->io = draft->io;
    made->reduces = draft->reduces;
    made->access_count = (uint32_t)desc->dep_count;
    bool needs_upkeep = fill_accesses(draft, made, part(made, layout.spans));
    if (layout.kernel)
        made->kernel = fill_kernel(part(made, layout.kernel), &draft->kernel);
    if (layout.extras)
        fill_extras(draft, made, &layout);
    if (layout.args)
        fill_args(made, part(made, layout.args), desc);
    if (needs_upkeep || draft->reduces)
        TRY(keep_up(draft, made));
    if (!draft->grid)
        draft_offer_for_replay(draft, made);
    *task = made;
    return BERTH_OK;
}

berth_status draft_model(const struct draft *draft, model_visitor *visit, void *user)
{
    berth_task *task;
    lock_take(&draft->context->submission);
    berth_status status = draft_build(draft, &task);
    if (status == BERTH_OK) {
        status = visit(user, task);
        inbox_take_back(&draft->context->scheduler.inbox, task, task->size_class);
    }
    lock_drop(&draft->context->submission);
    return status;
}

berth_status draft_admit(const struct draft *draft, berth_task **task)
{
    TRY(draft_build(draft, task));
    if (draft->has_replicas)
        replicas_send_all(draft);
    draft_note_writes(*task);
    return BERTH_OK;
}
