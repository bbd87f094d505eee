#include "runtime/replay/record.h"

#include "runtime/family.h"

static struct mention *find_name(const berth_recording *recording, const berth_data *data)
{
    uint32_t number = roster_find(&recording->roster, data);
    return number == NO_INDEX ? NULL : &recording->names.items[number];
}

static berth_data *parent_of(berth_data *data)
{
    return data->is_tile ? family_of(data)->parent : data;
}

static berth_status add_name(berth_recording *recording, berth_data *data)
{
    if (find_name(recording, data))
        return BERTH_OK;
    TRY(VECTOR_RESERVE(&recording->names, 1));
    TRY(roster_add(&recording->roster, data));
    data->recorded = true;
    return VECTOR_PUSH(&recording->names, (struct mention){.data = data});
}

static berth_status add_names(berth_recording *recording, berth_data *data)
{
    TRY(add_name(recording, parent_of(data)));
    return add_name(recording, data);
}

static berth_status check_has_value(const berth_recording *recording, berth_data *data)
{
    const struct mention *name = find_name(recording, parent_of(data));
    if (!name || name->fate != FATE_DISCARDED)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_UNINITIALIZED,
                "it reads datum \"%s\", which the recording has discarded", datum_name(data));
}

static bool needs_value(const struct line *line, const berth_dep *dep)
{
    return line->type != LINE_PREFETCH && dep->mode != BERTH_WRITE && dep->mode != BERTH_REDUCE &&
           dep_has_effect(dep);
}

static void note_read(berth_recording *recording, berth_data *data)
{
    find_name(recording, data)->needs_value |=
        find_name(recording, parent_of(data))->fate == FATE_UNWRITTEN;
}

/* What becomes of tiles is too tangled to follow here, so a launch finds that out as it goes. */
static void note_write(berth_recording *recording, berth_data *data, bool discards)
{
    if (discards && data->is_tile)
        return;
    find_name(recording, parent_of(data))->fate =
        discards && data->bytes ? FATE_DISCARDED : FATE_WRITTEN;
}

static berth_status enter_names(berth_recording *recording, const struct line *line)
{
    EACH_DEP(dep, line)
        if (needs_value(line, dep))
            TRY(check_has_value(recording, dep->data));
    EACH_DEP(dep, line)
        TRY(add_names(recording, dep->data));
    EACH_DEP(dep, line)
        if (needs_value(line, dep))
            note_read(recording, dep->data);
    EACH_DEP(dep, line)
        if (dep->mode != BERTH_READ && dep_has_effect(dep))
            note_write(recording, dep->data,
                       line->type == LINE_DISCARD || line->type == LINE_FAREWELL);
    return BERTH_OK;
}

static berth_status hold_group(berth_recording *recording, berth_group *group)
{
    if (!group || (recording->groups.count && *VECTOR_LAST(&recording->groups) == group))
        return BERTH_OK;
    TRY(VECTOR_PUSH(&recording->groups, group));
    scheduler_lock(&recording->context->scheduler);
    group->references++;
    scheduler_unlock(&recording->context->scheduler);
    return BERTH_OK;
}

static berth_status try_to_append(berth_recording *recording, struct line *line)
{
    TRY(VECTOR_RESERVE(&recording->lines, 1));
    TRY(VECTOR_RESERVE(&recording->tasks, 1));
    TRY(hold_group(recording, line->desc.group));
    TRY(enter_names(recording, line));
    if (line->type == LINE_TASK || line->type == LINE_IO)
        TRY(VECTOR_PUSH(&recording->tasks, (struct numbered){recording, recording->lines.count}));
    recording->task_count += line->task_count;
    return VECTOR_PUSH(&recording->lines, line);
}

/* Takes over the line. */
static berth_status append(berth_recording *recording, struct line *line)
{
    /* It is a hint, and a caller's graph uses none of Berth's instances. */
    if (recording->binding && line->type == LINE_PREFETCH) {
        line_free(line);
        return BERTH_OK;
    }
    lock_take(&recording->context->submission);
    berth_status status = try_to_append(recording, line);
    lock_drop(&recording->context->submission);
    if (status != BERTH_OK)
        line_free(line);
    return status;
}

berth_status record_task(berth_recording *recording, struct draft *draft)
{
    struct line *line;
    TRY(line_for_task(draft, &line));
    berth_status status = append(recording, line);
    return status == BERTH_OK ? status : draft_refuse(draft, status);
}

berth_status record_request(berth_recording *recording, enum line_type type,
                            const berth_task_desc *desc)
{
    struct line *line;
    TRY(line_for_request(recording->context, type, desc, &line));
    return append(recording, line);
}

static berth_status hold(berth_recording *recording, berth_recording *other)
{
    if (recording->held.count && *VECTOR_LAST(&recording->held) == other)
        return BERTH_OK;
    TRY(VECTOR_PUSH(&recording->held, other));
    other->references++;
    return BERTH_OK;
}

static berth_status check_can_nest(berth_recording *recording, berth_recording *inner)
{
    TRY(recording_check_whole(inner));
    VECTOR_EACH(name, &inner->names)
        if (name->needs_value)
            TRY(check_has_value(recording, name->data));
    return BERTH_OK;
}

static berth_status copy_lines(berth_recording *recording, berth_recording *inner);

static berth_status take_in_body(berth_recording *recording, const berth_recording *body, bool runs)
{
    VECTOR_EACH(name, &body->names)
        TRY(add_names(recording, name->data));
    VECTOR_EACH(name, &body->names)
        if (runs && name->needs_value)
            note_read(recording, name->data);
    /* It may take no turn, so what it discards may still have a value. */
    VECTOR_EACH(name, &body->names)
        if (runs && name->fate != FATE_UNWRITTEN)
            note_write(recording, name->data, false);
    VECTOR_EACH(task, &body->tasks)
        TRY(VECTOR_PUSH(&recording->tasks, *task));
    return BERTH_OK;
}

/* Gives the recording's last line, which is a loop, a copy of its body. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as loops are nested
static berth_status give_body(berth_recording *recording, berth_recording *original)
{
    struct line *line = *VECTOR_LAST(&recording->lines);
    berth_recording *body = recording_new(recording->context);
    if (!body)
        return NO_HEAP("a recording");
    berth_status status = hold(recording, body);
    recording_drop(body);
    TRY(status);
    line->body = body;
    TRY(copy_lines(body, original));
    lock_take(&recording->context->submission);
    status = take_in_body(recording, body, line->most_turns);
    lock_drop(&recording->context->submission);
    return status;
}

// NOLINTNEXTLINE(misc-no-recursion)
static berth_status copy_lines(berth_recording *recording, berth_recording *inner)
{
    TRY(hold(recording, inner));
    VECTOR_EACH(line, &inner->lines) {
        struct line *copy;
        TRY(line_copy(*line, &copy));
        TRY(append(recording, copy));
        if ((*line)->type == LINE_LOOP)
            TRY(give_body(recording, (*line)->body));
    }
    return BERTH_OK;
}

/* For a failure that comes after some lines were added. */
static berth_status break_unless_done(berth_recording *recording, berth_status status)
{
    recording->broken |= status != BERTH_OK;
    return status;
}

berth_status record_launch(berth_recording *recording, berth_recording *inner)
{
    TRY(check_can_nest(recording, inner));
    return break_unless_done(recording, copy_lines(recording, inner));
}

berth_status record_loop(berth_recording *recording, berth_recording *body, berth_data *condition,
                         uint64_t most_turns)
{
    TRY(most_turns ? check_can_nest(recording, body) : recording_check_whole(body));
    berth_dep dep = berth_read(condition);
    TRY(record_request(recording, LINE_LOOP,
                       &(berth_task_desc){.deps = &dep, .dep_count = condition && most_turns}));
    (*VECTOR_LAST(&recording->lines))->most_turns = most_turns;
    return break_unless_done(recording, give_body(recording, body));
}

// NOLINTNEXTLINE(misc-no-recursion)
bool recording_reduces_into(const berth_recording *recording, const berth_data *data)
{
    if (!data->reduction || !find_name(recording, data))
        return false;
    VECTOR_EACH(line, &recording->lines) {
        if ((*line)->body && recording_reduces_into((*line)->body, data))
            return true;
        EACH_DEP(dep, *line)
            if (dep->data == data && dep->mode == BERTH_REDUCE)
                return true;
    }
    return false;
}

bool record_farewell(berth_recording *recording, berth_data *data)
{
    lock_take(&recording->context->submission);
    bool takes = (!data->home.address || recording->binding) && find_name(recording, data) &&
                 !recording->lost;
    lock_drop(&recording->context->submission);
    if (!takes)
        return false;
    berth_dep dep = berth_write(data);
    berth_task_desc desc = {.deps = &dep, .dep_count = 1};
    if (!recording->binding)
        break_unless_done(recording, record_request(recording, LINE_FAREWELL, &desc));
    find_name(recording, data)->temporary = true;
    return true;
}

bool record_tiling_farewell(berth_recording *recording, berth_tiling *tiling)
{
    bool named = false;
    for (uint64_t index = 0; index < tiling->count && !named; index++)
        named = find_name(recording, tiling->tiles[index].data);
    lock_take(&recording->context->submission);
    bool taken = named && !recording->lost &&
                 break_unless_done(recording, VECTOR_PUSH(&recording->tilings, tiling)) == BERTH_OK;
    lock_drop(&recording->context->submission);
    return taken;
}
