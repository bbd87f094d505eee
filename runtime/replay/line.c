#include "runtime/replay/line.h"

#include "runtime/data_requests.h"
#include "runtime/grid_task.h"
#include "runtime/operations.h"
#include "runtime/shape.h"
#include "runtime/submit.h"
#include "scheduler/replay/likeness.h"

#include <stdlib.h>
#include <string.h>

static const void *keep(char **next, const void *part, size_t bytes)
{
    if (!part || !bytes)
        return NULL;
    void *copy = memcpy(*next, part, bytes);
    *next += round_up(bytes, sizeof(void *));
    return copy;
}

/* It takes the draft's description and its kind, and the kernel if that is not null. */
static berth_status line_new(enum line_type type, const struct draft *draft,
                             const berth_kernel *kernel, struct line **line)
{
    const berth_task_desc *desc = draft->desc;
    size_t bytes = sizeof(struct line) + desc->dep_count * sizeof(berth_dep) +
                   (desc->partition ? sizeof(berth_partition) : 0) + desc->args_size;
    berth_dep spare;
    for (size_t index = 0; index < desc->dep_count; index++) {
        const berth_dep *dep = draft_dep(draft, index, &spare);
        bytes += (dep->box ? sizeof(berth_box) : 0) + (dep->reach ? sizeof(berth_reach) : 0);
    }
    struct line *made = heap_allocate(bytes);
    if (!made)
        return NO_HEAP("a recording");

    berth_dep *deps = (berth_dep *)(made + 1);
    char *next = (char *)(deps + desc->dep_count);
    *made = (struct line){type, *desc, .kind = *draft->kind};
    made->desc.kind = &made->kind;
    made->desc.deps = deps;
    for (size_t index = 0; index < desc->dep_count; index++) {
        deps[index] = *draft_dep(draft, index, &spare);
        deps[index].box = keep(&next, deps[index].box, sizeof(berth_box));
        deps[index].reach = keep(&next, deps[index].reach, sizeof(berth_reach));
    }
    made->desc.partition = keep(&next, desc->partition, sizeof(berth_partition));
    made->desc.args = keep(&next, desc->args, desc->args_size);
    if (kernel)
        made->kernel = *kernel;
    made->desc.kernel = kernel ? &made->kernel : NULL;
    *line = made;
    return BERTH_OK;
}

void line_drop_models(struct line *line)
{
    VECTOR_EACH(model, &line->models)
        free(*model);
    line->models.count = 0;
}

void line_free(struct line *line)
{
    if (!line)
        return;
    line_drop_models(line);
    free(line->models.items);
    free(line);
}

static berth_status add_model(struct line *line, const berth_task *task)
{
    TRY(VECTOR_RESERVE(&line->models, 1));
    berth_task *model = task_clone(task);
    return model ? VECTOR_PUSH(&line->models, model) : NO_HEAP("a recording");
}

static berth_status consider_model(void *user, const berth_task *task)
{
    struct line *line = user;
    line->task_count++;
    bool suits = line->kind.replayable != BERTH_OFF && task_suits_graphs(task);
    return suits ? add_model(line, task) : BERTH_OK;
}

static berth_status make_models(struct line *line, struct draft *draft)
{
    draft->model = true;
    berth_status status = draft->grid ? grid_task_model(draft, consider_model, line)
                                      : draft_model(draft, consider_model, line);
    if (line->models.count < line->task_count || !draft->context->scheduler.has_graphs)
        line_drop_models(line);
    return status;
}

static berth_status finish(berth_status status, struct line *made, struct line **line)
{
    if (status == BERTH_OK)
        *line = made;
    else
        line_free(made);
    return status;
}

berth_status line_for_task(struct draft *draft, struct line **line)
{
    berth_kernel kernel;
    const berth_kernel *given = draft->desc->kernel;
    TRY(descriptor_read(&kernel, sizeof kernel, given, draft->sizes.kernel, "berth_kernel"));
    struct line *made;
    TRY(line_new(draft->io ? LINE_IO : LINE_TASK, draft, given ? &kernel : NULL, &made));
    return finish(make_models(made, draft), made, line);
}

static bool may_read_in_place(const berth_data *data, int device)
{
    return !data->home_is_closed || device < 0 || device == memory_device(data->home_memory);
}

/* In a graph it is a task on the destination's device, which reads a source that is at home on a
 * peer in place. Where that cannot be, the line has no model. */
static void model_box_copy(berth_context *context, struct line *line)
{
    berth_dep deps[] = {line->desc.deps[0], line->desc.deps[1]};
    /* A task takes room for its source too, which kept data may not leave. */
    uint64_t room =
        add_saturating(block_bytes(deps[0].data->bytes), block_bytes(deps[1].data->bytes));
    if (room > context->scheduler.smallest_budget / 4)
        return;
    memory_id source = deps[0].data->home_memory;
    memory_id destination = deps[1].data->home_memory;
    berth_task_desc desc = line->desc;
    desc.kind = &copy_kind;
    desc.deps = deps;
    if (is_device_memory(source))
        deps[0].place = berth_place_device(memory_device(source));
    if (is_device_memory(destination) && desc.on.kind == BERTH_EXEC_AUTO)
        desc.on = berth_exec_device(memory_device(destination));
    struct draft draft = {.context = context, .type = JOB_COMPUTE};
    if (draft_check(&draft, &desc, berth_task_sizes_here()) != BERTH_OK ||
        !may_read_in_place(deps[0].data, draft.device) || make_models(line, &draft) != BERTH_OK)
        line_drop_models(line);
    VECTOR_EACH(model, &line->models)
        (*model)->job.uncounted = true;
    line->task_count = 0;
}

static berth_status model_discard(struct line *line)
{
    berth_data *data = line->desc.deps->data;
    berth_task *model = heap_allocate(sizeof *model + sizeof(struct access));
    if (!model)
        return NO_HEAP("a recording");
    *model = (berth_task){.job.type = JOB_DISCARD,
                          .name = datum_name(data),
                          .access_count = 1,
                          .device = ON_HOST,
                          .job.keeps_room = line->type == LINE_FAREWELL};
    model->accesses[0] =
        (struct access){.data = data, .memory = NO_MEMORY, .mode = BERTH_WRITE, .gates = true};
    berth_status status = add_model(line, model);
    free(model);
    return status;
}

berth_status line_for_request(berth_context *context, enum line_type type,
                              const berth_task_desc *desc, struct line **line)
{
    static const berth_kind none = {0};
    struct draft draft = {.sizes = berth_task_sizes_here(), .desc = desc, .kind = &none};
    struct line *made;
    TRY(line_new(type, &draft, NULL, &made));
    if (type == LINE_COPY)
        model_box_copy(context, made);
    bool discards = type == LINE_DISCARD || type == LINE_FAREWELL;
    return finish(discards && context->scheduler.has_graphs ? model_discard(made) : BERTH_OK, made,
                  line);
}

berth_status line_copy(const struct line *line, struct line **copy)
{
    struct draft draft = {.sizes = berth_task_sizes_here(), &line->desc, &line->kind};
    struct line *made;
    TRY(line_new(line->type, &draft, line->desc.kernel, &made));
    made->task_count = line->task_count;
    made->most_turns = line->most_turns;
    berth_status status = BERTH_OK;
    for (uint32_t index = 0; index < line->models.count && status == BERTH_OK; index++)
        status = add_model(made, line->models.items[index]);
    return finish(status, made, copy);
}

berth_status line_submit(berth_context *context, const struct line *line)
{
    const berth_task_desc *desc = &line->desc;
    const berth_dep *deps = desc->deps;
    switch (line->type) {
    case LINE_TASK:
        return berth_task_submit(context, desc);
    case LINE_IO:
        return submit_io(context, desc);
    case LINE_COPY:
        return berth_data_copy_box(
            deps[1].data, deps[1].box, deps[0].data, deps[0].box,
            &(berth_operation_desc){desc->on, desc->group, desc->priority, 0});
    case LINE_PREFETCH:
        return berth_data_prefetch(deps->data, deps->place);
    default:
        return data_discard(deps->data, line->type == LINE_FAREWELL);
    }
}

bool dep_has_effect(const berth_dep *dep)
{
    struct span spans[BERTH_MAX_RANK];
    return !dep->box || box_to_spans(dep->data, dep->box, spans) != BOX_EMPTY;
}
