/* Steps that make, change and destroy recordings. */
#include "tests/runtime/random/script.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_STEPS = 10,
    MOST_TEMPORARIES = 2
};

/* Null if there is none. */
struct script *draw_recording(struct program *program)
{
    unsigned first = draw(program, RECORDINGS);
    for (unsigned i = 0; i < RECORDINGS; i++)
        if (program->recordings[(first + i) % RECORDINGS])
            return program->recordings[(first + i) % RECORDINGS];
    return NULL;
}

void destroy_recording(struct program *program, struct script *script)
{
    narrate(program, "destroy recording %c", script->letter);
    if (!program->has_failures && !program->has_famines)
        EXPECT_OK(berth_recording_check(script->handle));
    berth_recording_destroy(script->handle);
    program->recordings[script->letter - 'A'] = NULL;
    free(script);
}

void step_destroy_recording(struct program *program)
{
    struct script *script = draw_recording(program);
    if (script)
        destroy_recording(program, script);
}

static void step_try_to_wait(struct program *program)
{
    EXPECT_STATUS(berth_context_wait(program->rig->context), BERTH_ERROR_INVALID);
}

static const struct choice recordable[] = {
    {{70, 70}, script_add_a_task}, {{3, 3}, step_commute}, {{3, 3}, step_reduce},
    {{5, 5}, step_copy_box},       {{5, 5}, step_copy},    {{5, 5}, step_fill},
    {{3, 3}, step_prefetch},       {{2, 2}, step_discard}, {{2, 2}, step_split},
    {{4, 4}, step_launch},         {{3, 3}, step_loop},    {{1, 1}, step_try_to_wait},
};

/* What a loop on a device can hold. */
static const struct choice loopable[] = {
    {{70, 70}, script_add_a_task}, {{2, 2}, step_commute}, {{3, 3}, step_reduce},
    {{2, 2}, step_copy_box},       {{5, 5}, step_copy},    {{5, 5}, step_fill},
};

static void count_down(struct program *program)
{
    struct access counter = {program->counter, BERTH_UPDATE, .spot.device = HOST};
    if (!counter.datum || !counter.datum->handle || !is_written(&counter))
        return;
    struct crew crew = draw_lone_crew(program);
    struct action action = draw_action(program, &crew, &counter, 0);
    action.job.operation = OPERATION_ADD;
    action.job.operand = UINT32_MAX;
    action.job.digest = NULL;
    submit_action(program, &crew, action, true);
}

static void define_counter(struct program *program)
{
    if (program->counter && program->counter->handle)
        return;
    program->counter = define_like(program, &(struct datum){.rank = 1, .extent = {1, 1, 1}}, true);
    if (program->counter && program->counter->read_only)
        program->counter = NULL;
    if (program->counter)
        fill(program, program->counter, 1);
}

static unsigned define_temporaries(struct program *program, struct datum **temporaries)
{
    unsigned count = 0;
    for (unsigned tries = 0; tries < MOST_TEMPORARIES && one_in(program, 3); tries++) {
        struct datum pattern = {0};
        draw_extents(program, &pattern, 1 + draw(program, WORK_AXES));
        temporaries[count] = define_like(program, &pattern, false);
        if (temporaries[count] && !one_in(program, 4))
            overwrite(program, temporaries[count]);
        count += temporaries[count] != NULL;
    }
    return count;
}

static void end_temporary(struct program *program, struct datum *datum)
{
    struct entry entry = entry_on(ENTRY_END_OF_TEMPORARY, NULL, &(struct access){.datum = datum});
    destroy_datum(program, datum);
    datum->is_temporary = true;
    script_append(program->open, &entry);
}

static void record_steps(struct program *program)
{
    struct datum *temporaries[MOST_TEMPORARIES];
    unsigned temporary_count = define_temporaries(program, temporaries);
    unsigned length = one_in(program, 40) ? 0 : 1 + draw(program, MOST_STEPS);
    if (program->leaning.to_one_device)
        length = (length + 1) / 2;
    unsigned counts_down_at =
        draw(program, program->leaning.to_one_device && length > 0 ? length : 2 * length + 1);
    for (unsigned step = 0; step < length && has_digests_left(program) &&
                            program->open->count + MOST_ENTRIES_IN_A_STEP < MAX_ENTRIES;
         step++) {
        if (step == counts_down_at)
            count_down(program);
        if (program->leaning.to_one_device)
            take_one_of(program, loopable, COUNT_OF(loopable));
        else
            take_one_of(program, recordable, COUNT_OF(recordable));
        if (temporary_count > 0 && one_in(program, 8))
            end_temporary(program, temporaries[--temporary_count]);
    }
    while (temporary_count > 0)
        end_temporary(program, temporaries[--temporary_count]);
}

static struct leaning draw_leaning(struct program *program)
{
    if (one_in(program, 3))
        return (struct leaning){TO_GRAPHS, .to_one_device = one_in(program, 3)};
    return (struct leaning){.degree = one_in(program, 6) ? TO_ANYTHING : MOSTLY_TO_GRAPHS};
}

/* The serial run goes along with the recording, so that it draws what is allowed, and then back.
 * Null if the heap has failed. */
static struct script *record(struct program *program, struct leaning leaning)
{
    unsigned slot = draw(program, RECORDINGS);
    if (program->recordings[slot])
        destroy_recording(program, program->recordings[slot]);
    define_counter(program);

    struct snapshot *snapshot = snapshot_take(program);
    struct script *script = script_open(program, leaning);
    script->letter = (char)('A' + slot);
    script->is_watched = !program->runs_ahead && one_in(program, leaning.to_one_device ? 2 : 5);
    narrate(program, "begin recording %c", script->letter);
    EXPECT_OK(INSIST(program, berth_recording_begin(program->rig->context, &script->handle)));
    record_steps(program);
    narrate(program, "end recording %c", script->letter);
    berth_status status = berth_recording_end(script->handle);
    if (!script->is_maimed) {
        EXPECT_OK(status);
        EXPECT_EQ(berth_recording_task_count(script->handle), script_task_count(script));
    }
    script_close(program);
    snapshot_restore(program, snapshot);
    free(snapshot);

    program->recordings[slot] = script;
    if (script->is_maimed)
        destroy_recording(program, script);
    return program->recordings[slot];
}

static void set_args(struct program *program, struct script *script, struct entry *entry)
{
    uint64_t number = 0;
    for (const struct entry *before = script->entries; before < entry; before++)
        number += entry_tasks(before) > 0;
    narrate(program, "set the arguments of task %" PRIu64 " of %c:", number, script->letter);
    narrate_entry(program, entry);

    berth_const_view args = berth_const_view_of(&entry->task.action.job.operand, sizeof(uint32_t));
    if (entry->kind == ENTRY_TASK) {
        const berth_task_desc *desc = task_describe(program, &entry->task);
        args = berth_const_view_of(desc->args, desc->args_size);
    }
    EXPECT_OK(INSIST(program,
                     berth_recording_set_args(script->handle, number, args.address, args.bytes)));
}

static void change_arguments(struct program *program, struct script *script)
{
    for (unsigned tries = 1 + draw(program, 3); tries > 0 && script->count > 0; tries--) {
        struct entry *entry = &script->entries[draw(program, script->count)];
        if (entry->kind != ENTRY_TASK && entry->kind != ENTRY_FILL)
            continue;
        entry_redraw_arguments(program, entry, program->has_failures && one_in(program, 4));
        set_args(program, script, entry);
        tally_if(program, TRAIT_NEW_ARGUMENTS, true);
    }
}

void step_set_args(struct program *program)
{
    struct script *script = draw_recording(program);
    if (script)
        change_arguments(program, script);
}

/* A launch reduces by the reducer that the datum has then, and a contributor must agree with it. */
void update_folds(struct program *program, struct script *script)
{
    EACH_ENTRY(entry, script) {
        struct action *action = &entry->task.action;
        EACH_ACCESS(access, entry) {
            if (access->mode != BERTH_REDUCE || access->approach.fold == fold_of(access->datum))
                continue;
            access->approach.fold = fold_of(access->datum);
            action->job.approaches[access - action->accesses].fold = access->approach.fold;
            set_args(program, script, entry);
        }
    }
}

void step_record(struct program *program)
{
    struct script *script = record(program, draw_leaning(program));
    if (script && !one_in(program, 4))
        launch_once(program, script);
    if (script && one_in(program, 2))
        launch_and_cancel(program, script);
}

void step_record_a_loop(struct program *program)
{
    struct script *script = record(program, (struct leaning){TO_GRAPHS, .to_one_device = true});
    for (unsigned count = 1 + draw(program, 3); script && count > 0; count--) {
        launch_in_a_loop(program, script);
        if (one_in(program, 2))
            change_arguments(program, script);
    }
}
