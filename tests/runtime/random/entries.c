/* One submission of any kind: whether it may be made, making it, and doing it in the serial run. */
#include "tests/runtime/random/script.h"

/* `from` may be null. */
struct entry entry_on(enum entry_kind kind, const struct access *from, const struct access *to)
{
    struct entry entry = {kind, .task.action.group = NO_GROUP};
    struct action *action = &entry.task.action;
    if (from)
        action->accesses[action->access_count++] = *from;
    action->accesses[action->access_count++] = *to;
    return entry;
}

/* With each member counted. */
uint32_t entry_tasks(const struct entry *entry)
{
    if (entry->task.action.grid)
        return entry->task.action.grid->count;
    return entry->kind == ENTRY_TASK || entry->kind == ENTRY_COPY || entry->kind == ENTRY_FILL;
}

bool entry_names_the_dead(struct entry *entry)
{
    EACH_ACCESS(access, entry) {
        struct datum *datum = access->datum;
        bool is_held = datum->tiling ? datum->tiling->handle != NULL : datum->handle != NULL;
        if (!is_held && !whole_of(datum)->is_temporary)
            return true;
    }
    return false;
}

enum prospect entry_prospect(const struct program *program, struct entry *entry)
{
    EACH_ACCESS(access, entry) {
        const struct contents *contents = access->datum->contents;
        bool is_known_blank = contents->is_blank && !contents->write_was_refused;
        if (access->mode == BERTH_REDUCE && contents->is_blank)
            continue;
        if (access->mode & BERTH_READ && !is_written(access))
            return is_known_blank && entry_tasks(entry) > 0 ? READS_NO_VALUE : IS_UNCLEAR;
        if (access->has_halo && !margins_are_written(access))
            return IS_UNCLEAR;
    }
    bool is_clear = entry->kind != ENTRY_TASK || has_one_outcome(program, &entry->task.action);
    return is_clear ? RUNS : IS_UNCLEAR;
}

void narrate_entry(const struct program *program, const struct entry *entry)
{
    static const char *const verbs[] = {"task", "copy", "box copy", "fill", "prefetch", "discard"};
    const struct task *task = &entry->task;
    if (entry->kind < COUNT_OF(verbs))
        narrate_action(program, task->desc.kernel ? "kernel" : verbs[entry->kind], task->desc.on,
                       &task->action);
}

void model_entry(struct program *program, const struct entry *entry)
{
    const struct action *action = &entry->task.action;
    const struct access *accesses = action->accesses;
    if (entry->kind == ENTRY_TASK)
        model_do(program, action);
    else if (entry->kind == ENTRY_COPY || entry->kind == ENTRY_COPY_BOX)
        model_copy(program, &accesses[1], &accesses[0], action->group);
    else if (entry->kind == ENTRY_FILL)
        model_fill(program, accesses, action->job.operand, action->group);
    else if (entry->kind == ENTRY_DISCARD || entry->kind == ENTRY_END_OF_TEMPORARY)
        model_discard(accesses->datum);
    program->tasks += entry_tasks(entry);
    famine_taint_tiles(program);
}

static berth_status call(struct program *program, struct entry *entry)
{
    struct action *action = &entry->task.action;
    const struct access *from = action->accesses;
    const struct access *to = from + 1;
    berth_operation_desc desc = {entry->task.desc.on, .group = program->groups[action->group]};
    switch (entry->kind) {
    case ENTRY_COPY:
        return berth_data_copy(to->datum->handle, from->datum->handle, &desc);
    case ENTRY_COPY_BOX:
        return berth_data_copy_box(to->datum->handle, &to->box, from->datum->handle, &from->box,
                                   &desc);
    case ENTRY_FILL:
        return berth_data_fill(from->datum->handle,
                               berth_const_view_of(&action->job.operand, sizeof(uint32_t)), &desc);
    case ENTRY_PREFETCH:
        return berth_data_prefetch(from->datum->handle, from->spot.place);
    case ENTRY_DISCARD:
        return berth_data_discard(from->datum->handle);
    default:
        return berth_task_submit(program->rig->context, task_describe(program, &entry->task));
    }
}

void submit_entry(struct program *program, struct entry *entry)
{
    narrate_entry(program, entry);
    EXPECT_OK(INSIST(program, call(program, entry)));
}

void perform_entry(struct program *program, struct entry *entry)
{
    submit_entry(program, entry);
    model_entry(program, entry);
    if (program->open)
        script_append(program->open, entry);
}

/* Of a task or a fill. A task that failed no longer does, unless it is drawn to again. */
void entry_redraw_arguments(struct program *program, struct entry *entry, bool may_fail)
{
    struct task *task = &entry->task;
    struct job *job = &task->action.job;
    job->operand = draw(program, one_in(program, 2) ? 4 : UINT32_MAX);
    if (entry->kind != ENTRY_TASK)
        return;
    if (job->operation == OPERATION_ADD)
        job->operand = UINT32_MAX - draw(program, 2);
    job->outcome = BERTH_OK;
    job->word = 0;
    if (may_fail && task->kind.status_word == BERTH_ON)
        job->word = 1 + (int)draw(program, 100);
    else if (may_fail && !task->desc.kernel && !task->action.collective)
        job->outcome = BERTH_ERROR_TASK;
    if (job->digest)
        job->digest = new_digests(program, entry_tasks(entry));
}
