/* The ways in which a program departs from a stretch that it has been repeating. */
#include "tests/runtime/random/run.h"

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
struct datum *define_spare(struct program *program, const struct datum *original)
{
    struct datum *spare = define_like(program, original, false);
    if (spare)
        fill(program, spare, draw(program, UINT32_MAX));
    return spare;
}

struct datum *draw_named_array(struct program *program, struct script *script)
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
bool make_change(struct program *program, struct run *run, enum change change)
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
