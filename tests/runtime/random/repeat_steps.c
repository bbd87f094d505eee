/* A step that submits one stretch of tasks again and again, for automatic replay to find, and then
 * departs from it. */
#include "support/bits.h"
#include "tests/runtime/random/script.h"

#include <stdlib.h>

enum {
    FEWEST_TASKS = 4,
    WARM_UP = 24,          /* in graphs' worths of tasks, with an interlude */
    UNBROKEN_WARM_UP = 16, /* without */
    TASKS_IN_A_GRAPH = 512,
    GRAPHS_IN_A_WINDOW = 4,
    LONGEST_BURST = 2 * TASKS_IN_A_GRAPH,
    CHANGES_IN_A_LONG_RUN = 2
};

enum change {
    NEW_ARGUMENT,
    NEW_DATUM,
    NEW_PLACE,
    WAIT,
    FAILURE,
    CANCELLATION,
    DESTRUCTION,
    ANY_STEP,
    CHANGES
};

struct run {
    struct script *script;
    void (*interlude)(struct program *program); /* before each turn; or null */
    uint64_t position;                          /* in entries, over all turns */
    struct datum *original, *spare;             /* of one shape; or null */
    bool is_new; /* the script has changed for good, so it must be learnt again */
};

static struct entry *next_entry(const struct run *run)
{
    return &run->script->entries[run->position % run->script->count];
}

/* Returns false for one that is no longer allowed. Leaving it out is a change too. */
static bool model_in_turn(struct program *program, struct run *run, struct entry *entry)
{
    bool is_allowed = !entry_names_the_dead(entry) && entry_prospect(program, entry) == RUNS;
    if (is_allowed)
        model_entry(program, entry);
    run->position++;
    program->tasks_redone++;
    return is_allowed;
}

/* The serial run goes first, since Berth soon stops waiting for the rest of a stretch. */
static void submit_a_burst(struct program *program, struct run *run, unsigned length)
{
    struct entry *allowed[LONGEST_BURST];
    unsigned count = 0;
    for (; length > 0; length--) {
        allowed[count] = next_entry(run);
        count += model_in_turn(program, run, allowed[count]);
    }
    for (unsigned i = 0; i < count; i++)
        submit_entry(program, allowed[i]);
}

static void pause_between_turns(struct program *program, const struct run *run)
{
    if (run->interlude && run->position % run->script->count == 0 && has_digests_left(program))
        run->interlude(program);
}

static void go_on(struct program *program, struct run *run, uint64_t entries)
{
    while (entries > 0) {
        unsigned count = run->script->count;
        uint64_t length =
            min_u64(entries, run->interlude ? count - run->position % count : LONGEST_BURST);
        pause_between_turns(program, run);
        submit_a_burst(program, run, (unsigned)length);
        entries -= length;
    }
}

static bool replace_datum(struct entry *entry, const struct datum *old, struct datum *new)
{
    bool named_old = false;
    EACH_ACCESS(access, entry)
        if (access->datum == new || (access->datum == old && new->read_only))
            return false;
    EACH_ACCESS(access, entry) {
        named_old |= access->datum == old;
        access->datum = access->datum == old ? new : access->datum;
    }
    return named_old;
}

/* It has Berth's own strides, as a kernel's arguments may assume. */
static struct datum *define_spare(struct program *program, const struct datum *original)
{
    struct datum *spare = define_like(program, original, false);
    if (spare)
        fill(program, spare, draw(program, UINT32_MAX));
    return spare;
}

static struct datum *draw_named_array(struct program *program, struct script *script)
{
    const struct action *action = &script->entries[draw(program, script->count)].task.action;
    if (action->access_count == 0)
        return NULL;
    struct datum *datum = action->accesses[draw(program, action->access_count)].datum;
    return datum->tiling || is_token(datum) || !datum->handle ? NULL : datum;
}

/* The one that takes its place may well get its address. */
static bool destroy_a_datum(struct program *program, struct run *run)
{
    struct datum *datum = draw_named_array(program, run->script);
    if (!datum)
        return false;
    destroy_datum(program, datum);
    run->is_new = true;
    struct datum *heir = one_in(program, 8) ? NULL : define_spare(program, datum);
    EACH_ENTRY(entry, run->script)
        if (heir)
            replace_datum(entry, datum, heir);
    return true;
}

/* Moves the task, or else its one access to some datum. */
static bool move(struct program *program, struct entry *entry)
{
    struct action *action = &entry->task.action;
    if (entry->kind != ENTRY_TASK || action->grid || action->access_count == 0)
        return false;
    /* A real GPU's additions to host memory are atomic only among its own. */
    if (rig_is_real(program->rig))
        action->job.digest = NULL;
    struct access *chosen = &action->accesses[draw(program, action->access_count)];
    struct crew crew = crew_of(draw_runner(program, IN_DEVICE, draw_device_or_host(program)));
    bool crew_suits = !berth_exec_equal(crew.exec, entry->task.desc.on);
    bool is_alone = chosen->spot.kind != AT_HOST;
    EACH_ACCESS(access, entry) {
        crew_suits &= crew_may_name(program, &crew, access);
        is_alone &= access == chosen || access->datum != chosen->datum;
    }
    if (crew_suits && (!is_alone || one_in(program, 2)))
        entry->task.desc.on = crew.exec;
    else if (is_alone)
        chosen->spot = (struct spot){AT_HOST, berth_place_host(), .device = HOST};
    return crew_suits || is_alone;
}

static bool alter(struct program *program, const struct run *run, enum change change,
                  struct entry *entry)
{
    const struct job *job = &entry->task.action.job;
    if (change == NEW_DATUM)
        return run->spare && replace_datum(entry, run->original, run->spare);
    if (change == NEW_PLACE)
        return move(program, entry);
    entry_redraw_arguments(program, entry, change == FAILURE);
    return change != FAILURE || job->word != 0 || job->outcome != BERTH_OK;
}

/* Alters the next task that allows it: for this turn, or for good. */
static bool alter_a_task(struct program *program, struct run *run, enum change change)
{
    for (unsigned tries = run->script->count; tries > 0; tries--) {
        struct entry altered = *next_entry(run);
        if (!has_digests_left(program) || !alter(program, run, change, &altered)) {
            go_on(program, run, 1);
            continue;
        }
        run->is_new = change != FAILURE && one_in(program, 6);
        if (run->is_new)
            *next_entry(run) = altered;
        pause_between_turns(program, run);
        if (model_in_turn(program, run, &altered))
            submit_entry(program, &altered);
        return true;
    }
    return false;
}

/* The wait and the gate make it certain which tasks are cancelled. */
static bool cancel(struct program *program, struct run *run)
{
    unsigned count = run->script->count;
    if (!script_is_gated(program, run->script) || program->small_window)
        return false;
    go_on(program, run, (count - run->position % count) % count);
    wait_on_group(program, 0);
    berth_lease *gate = close_gate(program);
    script_mark_cancelled(run->script, true);
    submit_a_burst(program, run, one_in(program, 2) ? count : 1 + draw(program, count));
    script_mark_cancelled(run->script, false);
    cancel_and_open_gate(program, gate);
    return true;
}

static const struct choice waits[] = {
    {{1, 1}, step_wait_on_context}, {{2, 2}, step_wait_on_datum}, {{1, 1}, step_wait_on_group}};

/* Returns whether the change could be made. */
static bool make_change(struct program *program, struct run *run, enum change change)
{
    switch (change) {
    case WAIT:
        take_one_of(program, waits, COUNT_OF(waits));
        return true;
    case CANCELLATION:
        return cancel(program, run);
    case DESTRUCTION:
        return destroy_a_datum(program, run);
    case ANY_STEP:
        take_a_step(program);
        return true;
    default:
        return (change != FAILURE || program->has_failures) && alter_a_task(program, run, change);
    }
}

static struct script *draw_stretch(struct program *program)
{
    struct script *script =
        script_open(program, (struct leaning){TO_GRAPHS, one_in(program, 2), .to_brevity = true});
    unsigned length = FEWEST_TASKS + draw(program, FEWEST_TASKS);
    while (script->count < length && has_digests_left(program))
        script_add_a_task(program);
    script_close(program);
    return script;
}

static void submit_to_the_host(struct program *program)
{
    narrate(program, "an idle task on the host");
    EXPECT_OK(INSIST(
        program, BERTH_SUBMIT(program->rig->context, .kind = &idle_kind, .on = berth_exec_host())));
    note_trouble(program, NO_GROUP, program->famine.is_on ? STARVED : 0);
    program->tasks++;
}

/* About how many tasks one graph takes. */
static unsigned graph_length(const struct program *program, const struct run *run)
{
    if (run->interlude)
        return run->script->count;
    return program->small_window ? program->small_window / GRAPHS_IN_A_WINDOW : TASKS_IN_A_GRAPH;
}

static void warm_up(struct program *program, struct run *run)
{
    unsigned span = graph_length(program, run);
    go_on(program, run, span * (span == TASKS_IN_A_GRAPH ? UNBROKEN_WARM_UP : WARM_UP));
    run->is_new = false;
}

static void depart(struct program *program, struct run *run, enum change change)
{
    unsigned span = graph_length(program, run);
    uint64_t replayed = rig_counters(program->rig).tasks_replayed;
    go_on(program, run, 2 * span + draw(program, span));
    if (!run->interlude && one_in(program, 2))
        step_wait_on_context(program);
    bool is_replaying = rig_counters(program->rig).tasks_replayed > replayed;
    go_on(program, run, draw(program, span));

    narrate(program, "change %d%s", change, is_replaying ? ", during replay" : "");
    bool changed = has_digests_left(program) && make_change(program, run, change);
    tally_if(program, TRAIT_AUTO_NEW_ARGUMENT + change, changed && is_replaying);
    go_on(program, run, draw(program, span));
    if (!one_in(program, 4))
        script_refresh_data(program, run->script);
}

static void repeat(struct program *program, struct run *run)
{
    run->original = draw_named_array(program, run->script);
    run->spare = run->original ? define_spare(program, run->original) : NULL;
    script_refresh_data(program, run->script);
    narrate(program, "repeat the last %u tasks", run->script->count);

    uint64_t replayed = rig_counters(program->rig).tasks_replayed;
    bool is_long = graph_length(program, run) == TASKS_IN_A_GRAPH;
    warm_up(program, run);
    unsigned first = draw(program, CHANGES);
    for (unsigned i = 0; i < (is_long ? CHANGES_IN_A_LONG_RUN : CHANGES); i++) {
        if (run->is_new && !is_long)
            warm_up(program, run);
        depart(program, run, (first + i) % CHANGES);
    }
    if (one_in(program, 2))
        step_wait_on_context(program);
    tally_if(program, is_long ? TRAIT_AUTO_REPLAY_UNBROKEN : TRAIT_AUTO_REPLAY,
             rig_counters(program->rig).tasks_replayed > replayed);
}

void step_repeat_by_hand(struct program *program)
{
    static void (*const interludes[])(struct program *) = {step_wait_on_context,
                                                           step_wait_on_context,
                                                           step_wait_on_context,
                                                           submit_to_the_host,
                                                           step_wait_on_datum,
                                                           step_acquire,
                                                           step_fence};
    struct run run = {.script = draw_stretch(program)};
    if (program->repeats == SHORT_REPEATS && (!program->small_window || one_in(program, 4)))
        run.interlude = interludes[draw(program, COUNT_OF(interludes))];
    if (run.script->count >= FEWEST_TASKS)
        repeat(program, &run);
    free(run.script);
}
