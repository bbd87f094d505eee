/* Steps that launch recordings, once or in a loop. Within another recording, they are recorded. */
#include "tests/runtime/random/script.h"

#include <stdlib.h>

enum {
    MOST_TURNS = 6
};

static struct datum *condition_of(const struct entry *loop)
{
    return loop ? loop->task.action.accesses->datum : NULL;
}

static berth_status call(const struct script *script, const struct entry *loop)
{
    if (!loop)
        return berth_recording_launch(script->handle);
    if (!condition_of(loop))
        return berth_recording_repeat(script->handle, loop->times);
    return berth_recording_repeat_while(script->handle, condition_of(loop)->handle, loop->times);
}

static void narrate_launch(const struct program *program, const struct script *script,
                           const struct entry *loop, struct rehearsal rehearsal)
{
    if (!loop)
        narrate(program, "launch %c", script->letter);
    else
        narrate(program, "repeat %c %u times%s%s, which makes %u turns%s", script->letter,
                loop->times, condition_of(loop) ? " while " : "",
                condition_of(loop) ? condition_of(loop)->name : "", rehearsal.turns,
                rehearsal.trouble ? " with trouble" : "");
}

static void tally_entry(struct program *program, struct entry *entry)
{
    const struct action *action = &entry->task.action;
    tally_if(program, TRAIT_LAUNCHED_TASK + entry->kind, true);
    tally_if(program, TRAIT_LAUNCHED_GRID, action->grid != NULL);
    tally_if(program, TRAIT_LAUNCHED_FAILURE, action->job.outcome != BERTH_OK);
    tally_if(program, TRAIT_LAUNCHED_WORD, action->job.word != 0);
    tally_if(program, TRAIT_LAUNCHED_UNREPLAYABLE, entry->task.kind.replayable == BERTH_OFF);
    tally_if(program, TRAIT_LAUNCH_CANCELLED, action->cancelled);
    EACH_ACCESS(access, entry) {
        tally_if(program, TRAIT_LAUNCHED_HALO, access->has_halo && has_margins(access->datum));
        tally_if(program, TRAIT_LAUNCHED_COMMUTE, access->mode == BERTH_COMMUTE);
        tally_if(program, TRAIT_LAUNCHED_REDUCTION, access->mode == BERTH_REDUCE);
    }
}

static bool was_ended_by_datum(const struct entry *loop, struct rehearsal rehearsal)
{
    return !rehearsal.trouble && rehearsal.turns > 1 && rehearsal.turns < loop->times;
}

static void note_launched(struct program *program, struct script *script, const struct entry *loop,
                          struct rehearsal rehearsal)
{
    if (program->open) {
        if (loop)
            script_append(program->open, loop);
        EACH_ENTRY(entry, script)
            script_append(program->open, entry);
        tally_if(program, TRAIT_NESTED_LAUNCH, !loop);
        return;
    }
    program->tasks_redone += rehearsal.turns * script_weight(script);
    EACH_ENTRY(entry, script)
        if (rehearsal.turns > 0)
            tally_entry(program, entry);
    if (!loop)
        return;
    tally_if(program, TRAIT_NO_TURNS, loop->times == 0);
    tally_if(program, TRAIT_COUNTED_LOOP, !condition_of(loop) && rehearsal.turns > 1);
    tally_if(program, TRAIT_LOOP_ENDED_BY_DATUM, was_ended_by_datum(loop, rehearsal));
}

/* The heap failed part of the way, so nothing is known of what the recording writes. */
static void abandon_results(struct program *program, struct script *script)
{
    narrate(program, "  the launch stopped short");
    program->famine.has_shown = true;
    program->tasks = rig_counters(program->rig).tasks_submitted;
    note_trouble(program, NO_GROUP, DOUBTED);
    EACH_ENTRY(entry, script) {
        const struct action *action = &entry->task.action;
        note_trouble(program, action->group, DOUBTED);
        for (uint32_t member = 0; action->job.digest && member < entry_tasks(entry); member++)
            program->digests[action->job.digest + member - program->seen_digests.words].taints |=
                SPOILED;
        EACH_ACCESS(access, entry) {
            struct datum *whole = whole_of(access->datum);
            if (access->mode & BERTH_WRITE && is_token(whole))
                whole->contents->taints[0] = DOUBTED | STARVED;
            else if (access->mode & BERTH_WRITE && whole->handle)
                discard(program, whole);
        }
    }
}

static bool has_a_loop(struct script *script)
{
    EACH_ENTRY(entry, script)
        if (entry->kind == ENTRY_LOOP)
            return true;
    return false;
}

/* Whether a collective may have reported a lack of memory, for which NCCL has no status. */
static bool stopped_short(const struct program *program, berth_status status)
{
    return ran_short(program, status == BERTH_ERROR_DRIVER ? BERTH_ERROR_OUT_OF_MEMORY : status);
}

/* Makes the launch, or with `loop` the loop, if the contract says what comes of it. */
static struct rehearsal launch(struct program *program, struct script *script, struct entry *loop)
{
    struct snapshot *snapshot = snapshot_take(program);
    struct rehearsal rehearsal = rehearse(program, script, loop);
    if (rehearsal.prospect == RUNS) {
        narrate_launch(program, script, loop, rehearsal);
        berth_status status = RISK(program, call(script, loop));
        if (program->open && ran_short(program, status)) {
            program->open->is_maimed = true;
        } else if (stopped_short(program, status)) {
            snapshot_restore(program, snapshot);
            abandon_results(program, script);
            rehearsal.prospect = IS_UNCLEAR;
        } else {
            EXPECT_OK(status);
            note_launched(program, script, loop, rehearsal);
        }
        /* In a famine, the count of tasks tells whether one was refused. */
        if (!program->open && program->famine.is_on && (loop || has_a_loop(script)))
            step_wait_on_context(program);
    } else {
        snapshot_restore(program, snapshot);
    }
    if (rehearsal.prospect == READS_NO_VALUE && !program->open) {
        narrate(program, "launch %c, which would read no value", script->letter);
        EXPECT_STATUS(call(script, loop), BERTH_ERROR_UNINITIALIZED);
        tally_if(program, TRAIT_LAUNCH_OF_BLANK, true);
    }
    free(snapshot);
    return rehearsal;
}

static void launch_and_watch(struct program *program, struct script *script, struct entry *loop)
{
    step_wait_on_context(program);
    berth_counters before = rig_counters(program->rig);
    struct rehearsal rehearsal = launch(program, script, loop);
    step_wait_on_context(program);
    berth_counters after = rig_counters(program->rig);
    uint64_t tasks = rehearsal.turns * script_task_count(script);
    if (rehearsal.prospect != RUNS || tasks == 0 || has_a_loop(script) ||
        after.tasks_in_graphs - before.tasks_in_graphs < tasks)
        return;
    if (loop && (rehearsal.turns < 2 || after.graph_launches != before.graph_launches + 1))
        return;
    bool *was_all_graph = &script->was_all_graph[loop != NULL];
    tally_if(program, TRAIT_GRAPH_REBUILT,
             *was_all_graph && after.graphs_built > before.graphs_built);
    *was_all_graph = true;
    tally_if(program, TRAIT_COUNTED_ON_DEVICE, loop && !condition_of(loop));
    tally_if(program, TRAIT_WHILE_ON_DEVICE, loop && was_ended_by_datum(loop, rehearsal));
}

static bool has_room_for(const struct program *program, const struct script *script, unsigned times)
{
    const struct script *outer = program->open;
    uint64_t weight = times * script_weight(script) + (outer ? script_weight(outer) : 0);
    return weight <= MOST_IN_A_LAUNCH &&
           (!outer || outer->count + script->count + MOST_ENTRIES_IN_A_STEP < MAX_ENTRIES);
}

/* One that can be launched, or null. */
static struct script *draw_launchable(struct program *program)
{
    struct script *script = draw_recording(program);
    if (script && script_names_the_dead(script)) {
        if (program->open)
            return NULL;
        narrate(program, "launch %c, which names a destroyed datum", script->letter);
        EXPECT_STATUS(berth_recording_launch(script->handle), BERTH_ERROR_INVALID);
        tally_if(program, TRAIT_LAUNCH_OF_DESTROYED, true);
        destroy_recording(program, script);
        return NULL;
    }
    if (script)
        update_folds(program, script);
    return script;
}

static void launch_somehow(struct program *program, struct script *script, struct entry *loop)
{
    if (!has_room_for(program, script, loop ? loop->times : 1))
        return;
    if (script->is_watched && !program->open)
        launch_and_watch(program, script, loop);
    else
        launch(program, script, loop);
}

void launch_once(struct program *program, struct script *script)
{
    if (!program->open && one_in(program, 4))
        script_refresh_data(program, script);
    launch_somehow(program, script, NULL);
}

void launch_in_a_loop(struct program *program, struct script *script)
{
    if (!program->open && !one_in(program, 4))
        script_refresh_data(program, script);
    struct entry loop = {ENTRY_LOOP, .task.action.group = NO_GROUP, .length = script->count};
    struct access condition = {program->counter, BERTH_READ, .spot.device = HOST};
    loop.times = draw(program, MOST_TURNS);
    if (condition.datum && condition.datum->handle && !one_in(program, 3)) {
        loop.task.action.accesses[loop.task.action.access_count++] = condition;
        loop.times = one_in(program, 3) ? loop.times : MOST_TURNS;
        if (!one_in(program, 5))
            fill(program, condition.datum, draw(program, MOST_TURNS));
    }
    launch_somehow(program, script, &loop);
}

/* The wait and the gate make it certain that this launch's tasks, and no others, are cancelled. */
void launch_and_cancel(struct program *program, struct script *script)
{
    if (!script_is_gated(program, script) || program->small_window)
        return;
    wait_on_group(program, 0);
    berth_lease *gate = close_gate(program);
    script_mark_cancelled(script, true);
    launch(program, script, NULL);
    script_mark_cancelled(script, false);
    cancel_and_open_gate(program, gate);
}

static void perhaps_destroy(struct program *program, struct script *script)
{
    if (program->open || !one_in(program, 16))
        return;
    tally_if(program, TRAIT_LAUNCH_OUTLIVES, !script->is_watched);
    destroy_recording(program, script);
}

void step_launch(struct program *program)
{
    struct script *script = draw_launchable(program);
    if (script) {
        launch_once(program, script);
        perhaps_destroy(program, script);
    } else if (!program->open && !draw_recording(program) && has_digests_left(program)) {
        step_record(program);
    }
}

void step_loop(struct program *program)
{
    struct script *script = draw_launchable(program);
    if (script) {
        launch_in_a_loop(program, script);
        perhaps_destroy(program, script);
    }
}

void step_cancel_launch(struct program *program)
{
    struct script *script = draw_launchable(program);
    if (script)
        launch_and_cancel(program, script);
}
