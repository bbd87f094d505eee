#include "runtime/replay/lowering.h"

#include "runtime/reduce.h"
#include "runtime/replay/blanks.h"
#include "runtime/upkeep.h"
#include "scheduler/reduction.h"
#include "scheduler/replay/likeness.h"
#include "scheduler/replay/seating.h"

#include <stdlib.h>

enum {
    MOST_COPIES = 8, /* of a target on a device */
    SPARE_COPY_BYTES = 4 << 20
};

/* The copies of one target on one device. */
struct pile {
    berth_data *target;
    int device;
    uint64_t contributors; /* since the last merge */
    berth_data *copies[MOST_COPIES];
};

struct lowering {
    berth_recording *recording;
    struct lowered *lowered;
    VECTOR(struct pile) piles;
    uint32_t open_piles;
};

berth_status lowered_add(struct lowered *lowered, berth_task *task, int device, uint32_t line)
{
    berth_status status = task ? VECTOR_PUSH(&lowered->lines, line) : NO_HEAP("a recording");
    if (status == BERTH_OK)
        status = VECTOR_PUSH(&lowered->steps, (struct step){task, .device = (int8_t)device});
    if (status != BERTH_OK)
        free(task);
    return status;
}

void lowered_destroy(struct lowered *lowered)
{
    VECTOR_EACH(step, &lowered->steps)
        free(step->task);
    free(lowered->steps.items);
    free(lowered->lines.items);
}

/* `source` may be null. Its reducer is the target's. */
static berth_task *reducer_task_new(const berth_data *target, berth_data *data, berth_data *source,
                                    int device)
{
    struct task_room room = {{0}};
    berth_task *task = (berth_task *)room.bytes;
    reducer_begin_task(task, &target->reduction->reducer);
    task->args_size = sizeof(struct reducer);
    task->fenced = true;
    reducer_add_access(task, data, source ? BERTH_UPDATE : BERTH_WRITE);
    if (source)
        reducer_add_access(task, source, BERTH_READ);
    reducer_seat_task(&target->context->scheduler, task, device);
    return task_clone(task);
}

berth_task *identity_task_new(berth_data *data, int device)
{
    return reducer_task_new(data, data, NULL, device);
}

static uint64_t copies_for(const berth_data *target)
{
    uint64_t spare = min_u64(SPARE_COPY_BYTES, target->context->scheduler.smallest_budget / 16);
    return min_u64(1 + spare / block_bytes(target->bytes), MOST_COPIES);
}

static berth_status merge(struct lowering *lowering, struct pile *pile)
{
    lowering->open_piles -= pile->contributors > 0;
    for (uint64_t nth = 0; nth < min_u64(pile->contributors, copies_for(pile->target)); nth++)
        TRY(lowered_add(
            lowering->lowered,
            reducer_task_new(pile->target, pile->target, pile->copies[nth], pile->device),
            pile->device, NO_INDEX));
    pile->contributors = 0;
    return BERTH_OK;
}

/* Null stands for all. */
static berth_status merge_into(struct lowering *lowering, const berth_data *target)
{
    for (uint32_t index = 0; lowering->open_piles && index < lowering->piles.count; index++)
        if (!target || lowering->piles.items[index].target == target)
            TRY(merge(lowering, &lowering->piles.items[index]));
    return BERTH_OK;
}

static berth_status find_pile(struct lowering *lowering, berth_data *target, int device,
                              struct pile **found)
{
    VECTOR_EACH(pile, &lowering->piles)
        if (pile->target == target && pile->device == device) {
            *found = pile;
            return BERTH_OK;
        }
    TRY(VECTOR_PUSH(&lowering->piles, (struct pile){target, .device = device}));
    *found = VECTOR_LAST(&lowering->piles);
    return BERTH_OK;
}

static berth_status next_copy(struct lowering *lowering, berth_data *target, int device,
                              berth_data **copy)
{
    struct lowered *lowered = lowering->lowered;
    struct pile *pile;
    TRY(find_pile(lowering, target, device, &pile));
    berth_data **place = &pile->copies[pile->contributors % copies_for(target)];
    if (!*place) {
        berth_data_desc desc = {.name = datum_name(target), .shape = datum_shape(target)};
        TRY(VECTOR_RESERVE(&lowered->copies, 1));
        TRY(berth_data_define(target->context, &desc, place));
        TRY(VECTOR_PUSH(&lowered->copies, *place));
    }
    *copy = *place;
    lowering->open_piles += !pile->contributors;
    if (pile->contributors++ >= copies_for(target))
        return BERTH_OK;
    return lowered_add(lowered, reducer_task_new(target, *copy, NULL, device), device, NO_INDEX);
}

static berth_status redirect(struct lowering *lowering, berth_task *task, int device)
{
    task->reduces = false;
    EACH_ACCESS(access, task) {
        if (!access_contributes(access))
            TRY(merge_into(lowering, access->data));
        else if (access->data->bytes)
            TRY(next_copy(lowering, access->data, device, &access->data));
        access->gates |= access->commutes;
        access->commutes = false;
    }
    return BERTH_OK;
}

static berth_status add_model(struct lowering *lowering, struct step model, uint32_t line)
{
    berth_task *task = task_clone(model.task);
    berth_status status = task ? redirect(lowering, task, model.device) : BERTH_OK;
    if (status == BERTH_OK)
        return lowered_add(lowering->lowered, task, model.device, line);
    free(task);
    return status;
}

/* A merge needs room for the target and a copy. */
static bool merges_on_devices(const struct scheduler *scheduler, const berth_data *target)
{
    return reducer_runs_on_devices(&target->reduction->reducer.desc, scheduler) &&
           block_bytes(target->bytes) <= scheduler->smallest_budget / 2;
}

/* Call it with the submission lock. */
static bool has_steps(const berth_recording *recording, const struct line *line)
{
    const struct scheduler *scheduler = &recording->context->scheduler;
    bool discards = line->type == LINE_DISCARD || line->type == LINE_FAREWELL;
    EACH_DEP(dep, line) {
        const berth_data *data = dep->data;
        bool reduces = dep->mode == BERTH_REDUCE;
        if ((reduces || discards) && data->upkeep & UPKEEP_TILES)
            return false;
        /* Only an ordinary reduction finds out for itself whether its target has a value. */
        if (reduces && (recording->plain_reductions || data->write_was_refused ||
                        !merges_on_devices(scheduler, data)))
            return false;
    }
    return line->models.count;
}

/* The models that can be steps, and their lines. They stay the lines' own. */
static berth_status seat_models(berth_recording *recording, int device, struct lowered *models)
{
    struct scheduler *scheduler = &recording->context->scheduler;
    for (uint32_t index = 0; index < recording->lines.count; index++) {
        const struct line *line = recording->lines.items[index];
        for (uint32_t nth = 0; nth < line->models.count && has_steps(recording, line); nth++) {
            TRY(VECTOR_PUSH(&models->lines, index));
            TRY(VECTOR_PUSH(&models->steps, (struct step){.task = line->models.items[nth]}));
        }
    }
    scheduler_lock(scheduler);
    berth_status status = steps_seat(scheduler, models->steps.items, models->steps.count);
    scheduler_unlock(scheduler);
    VECTOR_EACH(step, &models->steps)
        if (device != ON_ANY_DEVICE && step->task->device < 0)
            step->device = (int8_t)device;
    return status;
}

static berth_status lower_lines(struct lowering *lowering, const struct lowered *models)
{
    struct lowered *lowered = lowering->lowered;
    uint32_t next = 0;
    for (uint32_t line = 0; line < lowering->recording->lines.count; line++) {
        uint32_t first = next;
        for (; next < models->steps.count && models->lines.items[next] == line; next++)
            TRY(add_model(lowering, models->steps.items[next], line));
        if (next > first)
            continue;
        TRY(merge_into(lowering, NULL));
        TRY(VECTOR_PUSH(&lowered->lines, line));
        TRY(VECTOR_PUSH(&lowered->steps, (struct step){0}));
    }
    return merge_into(lowering, NULL);
}

berth_status lower(berth_recording *recording, int device, struct lowered *lowered)
{
    struct lowering lowering = {recording, .lowered = lowered};
    struct lowered models = {0};
    lock_take(&recording->context->submission);
    berth_status status = seat_models(recording, device, &models);
    lock_drop(&recording->context->submission);
    if (status == BERTH_OK)
        status = lower_lines(&lowering, &models);
    if (status == BERTH_OK)
        status = blanks_fill(recording, lowered);
    free(models.steps.items);
    free(models.lines.items);
    free(lowering.piles.items);
    return status;
}
