/* Steps that wait, and then hold Berth to what the wait promises. */
#include "tests/runtime/random/script.h"

#include <stdlib.h>

enum {
    LONG_STRETCH = 200 /* tasks */
};

static void expect_context_report(struct program *program, berth_status status)
{
    tally_if(program, TRAIT_LONG_STRETCH,
             program->tasks - program->tasks_at_last_wait >= LONG_STRETCH);
    program->tasks_at_last_wait = program->tasks;
    bool must_report = false;
    for (int group = 0; group <= NO_GROUP; group++) {
        must_report |= program->failure_unreported[group];
        program->failure_unreported[group] = false;
    }
    tally_if(program, TRAIT_STARVED_TASK,
             status == BERTH_ERROR_OUT_OF_MEMORY && program->famine.is_on &&
                 !ran_short(program, status));
    EXPECT_TROUBLE(program, status, program->context_trouble | (must_report ? SPOILED : 0));
    program->context_trouble = 0;
    famine_end(program);
}

/* A value that failed to pass between a parent and a tile spoils only the receiver. */
static bool may_differ_from_kin(const struct program *program, struct datum *datum)
{
    for (unsigned i = 0; i < program->tiling_count; i++)
        if (program->tilings[i].handle && program->tilings[i].parent == whole_of(datum))
            return program->famine.strikes > 0;
    return false;
}

/* A wait that succeeds settles every other doubt. */
static void wait_on(struct program *program, struct datum *datum)
{
    narrate(program, "wait on %s", datum->name);
    berth_status status = INSIST(program, berth_data_wait(datum->handle));
    if (EXPECT_TROUBLE(program, status, datum_taints(datum)) &&
        !may_differ_from_kin(program, datum))
        datum_clear_taints(datum);
    home_check(program, datum);
}

/* The room of data that were let go or given up is certain to be free only after a wait. */
static void recount_kept_bytes(struct program *program)
{
    program->kept_bytes = 0;
    for (struct datum *datum = program->data; datum < program->data + program->data_count; datum++)
        program->kept_bytes += datum->handle && datum->kept_address ? datum->kept_bytes : 0;
    for (struct tiling *tiling = program->tilings; tiling < program->tilings + MAX_TILINGS;
         tiling++)
        for (uint32_t i = 0; tiling->handle && i < tiling->count; i++)
            program->kept_bytes += tiling->tiles[i].kept_address ? tiling->tiles[i].kept_bytes : 0;
}

void step_wait_on_context(struct program *program)
{
    narrate(program, "wait on the context");
    berth_context *context = program->rig->context;
    berth_status status = RISK(program, berth_context_wait(context));
    /* It may have been the wait itself that lacked memory. */
    if (ran_short(program, status))
        EXPECT_TROUBLE(program, berth_context_wait(context), DOUBTED);
    expect_context_report(program, status);
    recount_kept_bytes(program);
    if (program->has_lost_count)
        program->tasks = rig_counters(program->rig).tasks_submitted;
    EXPECT_EQ(rig_counters(program->rig).tasks_submitted, program->tasks);
    program->has_loops_in_flight = program->has_lost_count = false;
    for (struct datum *datum = program->data; datum < program->data + program->data_count;
         datum++) {
        if (!datum->handle)
            home_take_back(program, datum);
        else if (datum_taints(datum) == DOUBTED)
            wait_on(program, datum);
        else
            home_check(program, datum);
    }
}

void step_wait_on_datum(struct program *program)
{
    struct datum *datum = draw_datum(program);
    if (datum)
        wait_on(program, datum);
}

void step_unwrap(struct program *program)
{
    struct datum *datum = draw_whole(program);
    if (!datum)
        return;
    narrate(program, "unwrap %s", datum->name);
    if (EXPECT_TROUBLE(program, RISK(program, berth_data_unwrap(datum->handle)),
                       datum_taints(datum)))
        datum_clear_taints(datum);
    note_given_up(program, datum);
    home_take_back(program, datum);
}

void wait_on_group(struct program *program, unsigned index)
{
    berth_group *group = program->groups[index];
    narrate(program, "test and wait on group %u", index);
    berth_status status = berth_group_test(group);
    if (status == BERTH_NOT_READY)
        status = berth_group_wait_for(group, 2e-5);
    if (status == BERTH_NOT_READY)
        status = RISK(program, berth_group_wait(group));
    EXPECT_TROUBLE(program, status, program->group_trouble[index]);
    program->group_trouble[index] = program->failure_unreported[index] = false;
}

void step_wait_on_group(struct program *program)
{
    wait_on_group(program, draw(program, GROUPS));
}

void replace_group(struct program *program, unsigned index)
{
    narrate(program, "destroy group %u and make another", index);
    berth_group_destroy(program->groups[index]);
    EXPECT_OK(INSIST(program, berth_group_create(program->rig->context, &program->groups[index])));
    scripts_forget_group(program, index);
    program->failure_unreported[NO_GROUP] |= program->failure_unreported[index];
    program->group_trouble[index] = program->failure_unreported[index] = false;
}

void step_replace_group(struct program *program)
{
    replace_group(program, draw(program, GROUPS));
}

static bool fence_covers(struct datum *datum, int device)
{
    enum memory_kind kind = datum->memory.kind;
    return kind != MEMORY_PAGEABLE && (kind != MEMORY_DEVICE || datum->memory.device == device) &&
           datum->write_back && !datum_taints(datum);
}

/* Reads wrapped memory in a stream, between a fence and an `after`. */
void step_fence(struct program *program)
{
    int device = draw_device(program);
    if (device == HOST)
        return;
    struct action action = {.job = draw_job(program, 1), .group = NO_GROUP};
    struct work work = {.job = action.job};
    for (int tries = 0; tries < WORK_VIEWS; tries++) {
        struct access access = {draw_whole(program), BERTH_READ, .spot.device = HOST};
        if (!access.datum || !fence_covers(access.datum, device) || !is_written(&access))
            continue;
        home_settle(program, access.datum);
        work.job.modes[action.access_count] = BERTH_READ;
        work.job.approaches[action.access_count].last_word = access.datum->last_word;
        work.views[action.access_count] = access.datum->home;
        action.accesses[action.access_count++] = access;
    }
    narrate_action(program, "fence, own kernel and after", berth_exec_device(device), &action);
    model_do(program, &action);

    berth_stream stream = draw_stream(program, device);
    EXPECT_OK(INSIST(program, berth_context_fence(program->rig->context, stream)));
    caller_launch(program->rig, stream, &work);
    EXPECT_OK(INSIST(program, berth_context_after(program->rig->context, stream)));
    for (unsigned i = 0; i < action.access_count; i++)
        action.accesses[i].datum->in_own_streams = true;
}

void step_trim(struct program *program)
{
    narrate(program, "trim");
    EXPECT_OK(INSIST(program, berth_context_trim(program->rig->context)));
}

void destroy_context(struct program *program)
{
    narrate(program, "destroy the context");
    expect_context_report(program, RISK(program, rig_stop(program->rig)));
    for (int slot = 0; slot < RECORDINGS; slot++)
        free(program->recordings[slot]);
    synchronize_own_streams(program);
    suppliers_release(program);
    digests_check(program);
    for (struct datum *datum = program->data; datum < program->data + program->data_count;
         datum++) {
        home_take_back(program, datum);
        EXPECT_EQ(datum->releases, datum->has_release);
    }
}
