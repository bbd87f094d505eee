#include "runtime/replay/program.h"

#include "runtime/data.h"
#include "runtime/replay/compile.h"
#include "scheduler/chores.h"
#include "scheduler/replay/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_BYTES_FOR_ROUND_TRIP = 4 << 20
};

static void free_piece(struct scheduler *scheduler, struct piece *piece)
{
    scheduler_lock(scheduler);
    segment_drop(scheduler, piece->segment);
    scheduler_unlock(scheduler);
    for (struct node *change; (change = queue_pop(&piece->changes));)
        free(change);
    VECTOR_EACH(primer, &piece->primers)
        free(*primer);
    free(piece->primers.items);
    free(piece->task);
}

void program_clear(berth_context *context, struct program *program)
{
    VECTOR_EACH(piece, &program->pieces)
        free_piece(&context->scheduler, piece);
    lock_take(&context->submission);
    VECTOR_EACH(copy, &program->copies)
        if (!context->closing)
            data_release(*copy);
    lock_drop(&context->submission);
    chores_delegate(&context->scheduler);
    free(program->pieces.items);
    free(program->lines.items);
    free(program->copies.items);
    *program = (struct program){0};
}

static void forget(berth_recording *recording, enum program_use use)
{
    if (recording->programs[use])
        program_clear(recording->context, recording->programs[use]);
    free(recording->programs[use]);
    recording->programs[use] = NULL;
}

void programs_forget(berth_recording *recording)
{
    for (enum program_use use = 0; use < PROGRAM_USES; use++)
        forget(recording, use);
}

static bool run_same_code(const struct line *a, const struct line *b)
{
    return a->type == b->type && a->kind.name == b->kind.name && a->kind.cuda == b->kind.cuda &&
           a->kernel.function == b->kernel.function;
}

static void leave_out(berth_recording *recording, uint32_t culprit)
{
    if (culprit == NO_INDEX) {
        recording->plain_reductions = true;
        return;
    }
    VECTOR_EACH(line, &recording->lines)
        if (run_same_code(*line, recording->lines.items[culprit]))
            line_drop_models(*line);
}

/* Returns whether the program must be compiled again. */
static bool review(berth_recording *recording, const struct program *program)
{
    struct scheduler *scheduler = &recording->context->scheduler;
    bool faulty = false;
    VECTOR_EACH(piece, &program->pieces) {
        const struct segment *segment = piece->segment;
        if (!segment || !segment->refused)
            continue;
        scheduler_lock(scheduler);
        uint32_t culprit = segment->culprit;
        if (!recording->refusal[0])
            (void)snprintf(recording->refusal, sizeof recording->refusal, "%s",
                           segment->refusal->message);
        scheduler_unlock(scheduler);
        if (culprit != NO_INDEX)
            leave_out(recording, program->lines.items[piece->first_step + culprit]);
        faulty |= culprit != NO_INDEX;
    }
    return faulty;
}

void programs_review(berth_recording *recording)
{
    lock_take(&recording->context->submission);
    bool outdated = recording->outdated;
    recording->outdated = false;
    lock_drop(&recording->context->submission);
    for (enum program_use use = 0; use < PROGRAM_USES; use++)
        outdated |= recording->programs[use] && review(recording, recording->programs[use]);
    if (outdated)
        programs_forget(recording);
}

static berth_status find(berth_recording *recording, enum program_use use, berth_data *condition,
                         struct program **program)
{
    if (!recording->programs[use]) {
        if (!(recording->programs[use] = heap_allocate(sizeof **program)))
            return NO_HEAP("a recording");
        berth_status status = compile(recording, use, condition, recording->programs[use]);
        if (status != BERTH_OK)
            forget(recording, use);
        TRY(status);
    }
    *program = recording->programs[use];
    return BERTH_OK;
}

/* A graph starts once all its inputs have come. So if the host has just rewritten many bytes of
 * them, the copies had better be a part of it, where they overlap its kernels. */
static bool wants_round_trip(const berth_recording *recording)
{
    berth_context *context = recording->context;
    uint64_t bytes = 0;
    lock_take(&context->submission);
    VECTOR_EACH(name, &recording->names)
        bytes += name->needs_value && makes_round_trip(name->data) ? name->data->bytes : 0;
    lock_drop(&context->submission);
    return bytes >= FEWEST_BYTES_FOR_ROUND_TRIP;
}

berth_status program_for_launch(berth_recording *recording, struct program **program)
{
    programs_review(recording);
    if (wants_round_trip(recording)) {
        TRY(find(recording, FOR_ROUND_TRIP, NULL, program));
        if ((*program)->pieces.count)
            return BERTH_OK;
    }
    return find(recording, FOR_LAUNCH, NULL, program);
}

berth_status program_for_loop(berth_recording *recording, berth_data *condition,
                              struct program **program)
{
    lock_take(&recording->context->submission);
    bool same = recording->condition == condition;
    recording->condition = condition;
    if (condition)
        condition->recorded = true;
    lock_drop(&recording->context->submission);
    programs_review(recording);
    if (!same)
        forget(recording, FOR_LOOP);
    return find(recording, FOR_LOOP, condition, program);
}

static bool note_change(struct piece *piece, uint32_t step, const berth_task_desc *desc)
{
    if (piece->task)
        memcpy((void *)piece->task->args, desc->args, desc->args_size);
    if (!piece->segment)
        return true;
    struct change *change =
        CONTAINER(piece->changes.first ? piece->changes.last : NULL, struct change, node);
    if (!change || change->step != step) {
        if (!(change = heap_allocate(sizeof *change + desc->args_size)))
            return false;
        queue_push(&piece->changes, &change->node);
    }
    change->step = step;
    memcpy(change->args, desc->args, desc->args_size);
    return true;
}

/* Steps follow the order of their lines, with Berth's own here and there. */
static uint32_t first_step_from(const struct program *program, uint32_t line)
{
    uint32_t low = 0;
    for (uint32_t high = program->lines.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t next = middle;
        while (next < high && program->lines.items[next] == NO_INDEX)
            next++;
        if (next < high && program->lines.items[next] < line)
            low = next + 1;
        else
            high = middle;
    }
    return low;
}

static bool update(struct program *program, uint32_t line, const berth_task_desc *desc)
{
    struct piece *piece = program->pieces.items;
    for (uint32_t step = first_step_from(program, line); step < program->lines.count; step++) {
        if (program->lines.items[step] == NO_INDEX)
            continue;
        if (program->lines.items[step] != line)
            break;
        while (piece != VECTOR_LAST(&program->pieces) && piece[1].first_step <= step)
            piece++;
        if (!note_change(piece, step - piece->first_step, desc))
            return false;
    }
    return true;
}

void programs_update(berth_recording *recording, uint32_t line)
{
    programs_review(recording);
    forget(recording, FOR_LOOP);
    for (enum program_use use = 0; use < FOR_LOOP; use++) {
        struct program *program = recording->programs[use];
        if (program && !update(program, line, &recording->lines.items[line]->desc))
            forget(recording, use);
    }
}
