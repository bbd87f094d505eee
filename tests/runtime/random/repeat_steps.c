/* A step that submits one stretch of tasks again and again, for automatic replay to find, and then
 * departs from it. */
#include "support/bits.h"
#include "tests/runtime/random/run.h"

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

/* Returns false for one that is no longer allowed. Leaving it out is a change too. */
bool model_in_turn(struct program *program, struct run *run, struct entry *entry)
{
    bool is_allowed = !entry_names_the_dead(entry) && entry_prospect(program, entry) == RUNS;
    if (is_allowed)
        model_entry(program, entry);
    run->position++;
    program->tasks_redone++;
    return is_allowed;
}

/* The serial run goes first, since Berth soon stops waiting for the rest of a stretch. */
void submit_a_burst(struct program *program, struct run *run, unsigned length)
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

void pause_between_turns(struct program *program, const struct run *run)
{
    if (run->interlude && run->position % run->script->count == 0 && has_digests_left(program))
        run->interlude(program);
}

void go_on(struct program *program, struct run *run, uint64_t entries)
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
