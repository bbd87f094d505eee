#include "runtime/replay/compile.h"

#include "runtime/family.h"
#include "runtime/replay/lowering.h"
#include "scheduler/replay/studio.h"

#include <stdlib.h>
#include <string.h>

struct compiler {
    berth_recording *recording;
    struct scheduler *scheduler;
    struct program *program;
    struct lowered lowered;
    enum program_use use;
    bool outgrows_budget;
};

/* How the steps so far name each array that has tiles. */
struct levels {
    struct roster parents;
    VECTOR(struct level) of_parents;
};

struct level {
    const void *named; /* a tiling, or the parent */
    bool several, written;
};

/* A launch is one task, so the rule of berth/tiling.h holds for all its steps together. Returns
 * BERTH_NOT_READY for a task that would break it. */
static berth_status note_levels(struct levels *levels, const berth_task *task)
{
    EACH_ACCESS(access, task) {
        const berth_data *data = access->data;
        const berth_data *parent = data->is_tile ? family_of(data)->parent : data;
        const void *named = data->is_tile ? (const void *)data->tile->tiling : data;
        if (roster_find(&levels->parents, parent) == NO_INDEX) {
            TRY(VECTOR_PUSH(&levels->of_parents, (struct level){.named = named}));
            TRY(roster_add(&levels->parents, parent));
        }
        struct level *level = &levels->of_parents.items[roster_find(&levels->parents, parent)];
        level->several |= level->named != named;
        level->written |= access_writes(access);
        if (level->several && level->written)
            return BERTH_NOT_READY;
    }
    return BERTH_OK;
}

/* How many steps from `first` on have tasks that can be submitted as one. */
static berth_status measure_run(const struct compiler *compiler, uint32_t first, uint32_t *count)
{
    const struct step *steps = compiler->lowered.steps.items;
    uint64_t end = min_u64(compiler->lowered.steps.count, (uint64_t)first + MOST_SEGMENT_STEPS);
    struct levels levels = {0};
    berth_status status = BERTH_OK;
    uint32_t next = first;
    while (next < end && steps[next].task &&
           (status = note_levels(&levels, steps[next].task)) == BERTH_OK)
        next++;
    roster_destroy(&levels.parents);
    free(levels.of_parents.items);
    *count = next - first;
    return status == BERTH_NOT_READY ? BERTH_OK : status;
}

static berth_status add_primer(struct piece *piece, const struct step *step)
{
    if (!task_merges(step->task) || !access_reads(step->task->accesses))
        return BERTH_OK;
    berth_data *target = step->task->accesses->data;
    TRY(VECTOR_RESERVE(&piece->primers, 1));
    berth_task *primer = identity_task_new(target, step->device);
    return primer ? VECTOR_PUSH(&piece->primers, primer) : NO_HEAP("a recording");
}

/* A target needs none if an earlier step has written it. */
static berth_status add_primers(struct piece *piece)
{
    struct roster written = {0};
    berth_status status = BERTH_OK;
    VECTOR_EACH(step, &piece->segment->steps)
        EACH_ACCESS(access, step->task) {
            if (status != BERTH_OK || !access_writes(access) ||
                roster_find(&written, access->data) != NO_INDEX)
                continue;
            status = add_primer(piece, step);
            if (status == BERTH_OK)
                status = roster_add(&written, access->data);
        }
    roster_destroy(&written);
    return status;
}

static berth_status add_single(struct compiler *compiler, uint32_t index)
{
    struct step *step = &compiler->lowered.steps.items[index];
    TRY(VECTOR_PUSH(&compiler->program->pieces, (struct piece){.first_step = index}));
    struct piece *piece = VECTOR_LAST(&compiler->program->pieces);
    if (!step->task || !step_computes(step)) {
        uint32_t line = compiler->lowered.lines.items[index];
        piece->line = line == NO_INDEX ? NULL : compiler->recording->lines.items[line];
        return BERTH_OK;
    }
    TRY(add_primer(piece, step));
    piece->task = step->task;
    step->task = NULL;
    return BERTH_OK;
}

static bool travels(const berth_data *data)
{
    lock_take(&data->context->submission);
    bool does = makes_round_trip(data);
    lock_drop(&data->context->submission);
    return does;
}

/* Adds a segment of the steps from `first` on, if enough can go together. `*count` is how many. */
static berth_status add_segment(struct compiler *compiler, uint32_t first, uint32_t *count)
{
    berth_recording *recording = compiler->recording;
    struct segment_request request = {compiler->lowered.steps.items + first,
                                      .looped = compiler->use == FOR_LOOP,
                                      .travels = compiler->use == FOR_ROUND_TRIP ? travels : NULL};
    struct segment *segment = NULL;
    TRY(measure_run(compiler, first, &request.count));
    TRY(VECTOR_RESERVE(&compiler->program->pieces, 1));
    if (request.count && !recording->studio &&
        !(recording->studio = studio_new(compiler->scheduler)))
        return NO_HEAP("a recording");
    TRY(segment_plan(compiler->scheduler, &request, &segment));
    *count = 0;
    if (!segment || segment->moves.count < (request.looped ? 1 : 2)) {
        segment_drop(compiler->scheduler, segment);
        return BERTH_OK;
    }
    *count = segment->steps.count;
    segment->studio = studio_share(recording->studio);
    compiler->outgrows_budget |=
        segment_room(compiler->scheduler, segment) > compiler->scheduler->smallest_budget;
    TRY(VECTOR_PUSH(&compiler->program->pieces, (struct piece){segment, .first_step = first}));
    return add_primers(VECTOR_LAST(&compiler->program->pieces));
}

static berth_status cut(struct compiler *compiler)
{
    for (uint32_t next = 0; next < compiler->lowered.steps.count && !compiler->outgrows_budget;) {
        uint32_t count = 0;
        if (compiler->lowered.steps.items[next].task)
            TRY(add_segment(compiler, next, &count));
        if (!count)
            TRY(add_single(compiler, next));
        next += count ? count : 1;
    }
    return BERTH_OK;
}

static berth_task *test_task_new(berth_data *condition)
{
    berth_task *task = heap_allocate(sizeof *task + sizeof(struct access));
    if (!task)
        return NULL;
    *task = (berth_task){.job.type = JOB_PREFETCH, .access_count = 1, .device = ON_ANY_DEVICE};
    task->accesses[0] =
        (struct access){.data = condition, .memory = MEMORY_OF_TASK, .mode = BERTH_READ};
    return task;
}

static berth_status lower_and_cut(struct compiler *compiler, berth_data *condition)
{
    struct lowered *lowered = &compiler->lowered;
    struct program *program = compiler->program;
    int first = scheduler_first_gpu(compiler->scheduler)->ordinal;
    berth_status status =
        condition ? lowered_add(lowered, test_task_new(condition), first, NO_INDEX) : BERTH_OK;
    if (status == BERTH_OK)
        status = lower(compiler->recording, ON_ANY_DEVICE, lowered);
    /* A loop's condition is read where its first task runs. */
    if (condition && lowered->steps.count > 1 && lowered->steps.items[1].task)
        lowered->steps.items[0].device = lowered->steps.items[1].device;
    if (status == BERTH_OK)
        status = cut(compiler);
    memcpy(&program->copies, &lowered->copies, sizeof program->copies);
    memcpy(&program->lines, &lowered->lines, sizeof program->lines);
    lowered->lines.items = NULL;
    lowered_destroy(lowered);
    return status;
}

/* Tasks that are submitted one by one can be ordered to suit the room. */
static berth_status list_lines(const berth_recording *recording, struct program *program)
{
    VECTOR_EACH(line, &recording->lines)
        TRY(VECTOR_PUSH(&program->pieces, (struct piece){.line = *line}));
    return BERTH_OK;
}

/* Each turn must find its data where the last left them, and would wipe out the last's status
 * words. */
static bool can_loop(const struct segment *segment)
{
    if (segment->word_count || !is_one_bit(segment->devices))
        return false;
    for (uint32_t index = 1; index < segment->slots.count; index++) {
        const struct slot *slot = &segment->slots.items[index];
        if (slot->cell == slot[-1].cell && segment->cells.items[slot->cell].writer != NO_INDEX)
            return false;
    }
    return true;
}

static bool is_fit_for_use(const struct compiler *compiler)
{
    const struct program *program = compiler->program;
    if (compiler->outgrows_budget || compiler->use == FOR_LAUNCH)
        return !compiler->outgrows_budget;
    const struct segment *segment =
        program->pieces.count == 1 ? program->pieces.items->segment : NULL;
    return segment && (!segment->looped || can_loop(segment));
}

/* A loop's body must be in the context that it is made for, and a part of a GPU is not. */
static bool has_graphs_for(const struct scheduler *scheduler, enum program_use use)
{
    const berth_machine *machine = scheduler->machine;
    return scheduler->has_graphs &&
           (use != FOR_LOOP || (!machine->timing_only && machine->device_split == 1));
}

berth_status compile(berth_recording *recording, enum program_use use, berth_data *condition,
                     struct program *program)
{
    struct compiler compiler = {recording, &recording->context->scheduler, program, .use = use};
    if (has_graphs_for(compiler.scheduler, use)) {
        TRY(lower_and_cut(&compiler, condition));
        if (is_fit_for_use(&compiler))
            return BERTH_OK;
        program_clear(recording->context, program);
    }
    return use == FOR_LAUNCH ? list_lines(recording, program) : BERTH_OK;
}
