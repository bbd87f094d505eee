/* Which statuses the contract allows, and allocations that are made to fail.
 *
 * A famine lasts from one wait on the context to the next. During it, any call may have one
 * allocation fail, on whichever thread. That may refuse the call, which must then change nothing,
 * or fail any task of the famine. If no wait reports such a task, there must have been none. */
#include "tests/fixtures/heap_spy.h"
#include "tests/runtime/random/program.h"

void note_trouble(struct program *program, unsigned group, taints trouble)
{
    program->group_trouble[group] |= trouble;
    program->context_trouble |= uncertain(trouble);
}

static bool is_possible_cause(const struct program *program, berth_status status)
{
    if (status == BERTH_ERROR_OUT_OF_MEMORY)
        return program->famine.strikes > 0;
    return status == BERTH_ERROR_CANCELLED ? program->has_cancelled
                                           : status == BERTH_ERROR_TASK && program->has_failures;
}

bool expect_trouble(struct program *program, struct assertion assertion, berth_status status,
                    taints trouble)
{
    bool allowed = (trouble && is_possible_cause(program, status)) || ran_short(program, status);
    berth_status usual = trouble & SPOILED ? BERTH_ERROR_TASK : BERTH_OK;
    expect_status(assertion, status, allowed ? status : usual, (const char *[]){NULL});
    program->famine.has_shown |= status != BERTH_OK;
    program->famine.has_just_struck = false;
    return status == BERTH_OK;
}

void famine_begin(struct program *program)
{
    narrate(program, "a famine begins");
    program->famine.is_on = true;
    program->famine.has_shown = false;
    program->context_trouble |= STARVED;
    famine_taint_tiles(program);
}

void step_begin_famine(struct program *program)
{
    if (!program->has_famines || program->famine.is_on)
        return;
    step_wait_on_context(program);
    famine_begin(program);
}

/* Even a reader makes values pass between a parent and its tiles, which can fail. */
void famine_taint_tiles(struct program *program)
{
    for (unsigned i = 0; program->famine.is_on && i < program->tiling_count; i++)
        if (program->tilings[i].handle)
            datum_taint(program->tilings[i].parent, STARVED);
}

void famine_arm(struct program *program)
{
    struct famine *famine = &program->famine;
    famine->armed = NOTHING_FAILS;
    if (!famine->is_on || one_in(program, 2))
        return;
    uint64_t nth = 1 + draw(program, one_in(program, 3) ? 24 : 3);
    famine->armed =
        rig_is_simulated(program->rig) && one_in(program, 2) ? DRIVER_FAILS : HEAP_FAILS;
    if (famine->armed == HEAP_FAILS)
        heap_fail(nth);
    else
        EXPECT_OK(berth_sim_fail_allocation(program->rig->machine, nth));
}

static bool disarm(struct program *program)
{
    berth_machine *machine = program->rig->machine;
    if (program->famine.armed == HEAP_FAILS) {
        bool pending = heap_failure_pending();
        heap_fail(0);
        return pending;
    }
    bool pending = berth_sim_failure_pending(machine);
    EXPECT_OK(berth_sim_fail_allocation(machine, 0));
    return pending;
}

berth_status famine_disarm(struct program *program, berth_status status)
{
    struct famine *famine = &program->famine;
    famine->last_status = status;
    famine->has_just_struck = false;
    if (famine->armed == NOTHING_FAILS)
        return status;
    famine->has_just_struck = !disarm(program);
    /* Another thread may be struck between the look and the disarming. */
    famine->strikes += famine->has_just_struck || !rig_is_stepped(program->rig);
    if (famine->has_just_struck) {
        bool heap = famine->armed == HEAP_FAILS;
        narrate(program, "  the %s failed, and the call gave status %d", heap ? "heap" : "driver",
                (int)status);
        tally_if(program, heap ? TRAIT_HEAP_FAILS : TRAIT_DRIVER_FAILS, true);
    }
    return status;
}

bool ran_short(const struct program *program, berth_status status)
{
    return status == BERTH_ERROR_OUT_OF_MEMORY && program->famine.has_just_struck;
}

static void settle(taints *taint, taints verdict)
{
    if (*taint & STARVED)
        *taint = (*taint & ~STARVED) | verdict;
}

/* Everything must have finished, and been reported. */
void famine_end(struct program *program)
{
    if (!program->famine.is_on)
        return;
    program->famine.is_on = false;
    taints verdict = program->famine.has_shown && program->famine.strikes > 0 ? DOUBTED : 0;
    program->was_hurt |= verdict != 0;
    narrate(program, "the famine ends%s", verdict ? ", and may have done harm" : "");
    for (unsigned i = 0; i < program->data_count; i++)
        for (unsigned element = 0; element < MAX_ELEMENTS; element++)
            settle(&program->contents[i].taints[element], verdict);
    for (unsigned i = 0; i < program->digest_count; i++)
        settle(&program->digests[i].taints, verdict);
    for (unsigned group = 0; group <= NO_GROUP; group++)
        settle(&program->group_trouble[group], verdict);
}
