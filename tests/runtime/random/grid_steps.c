/* Steps that set up what would hardly ever happen by chance. */
#include "tests/runtime/random/program.h"

enum {
    TRIES_FOR_A_JOINT_WRITE = 40,
    MOST_HOGS = 3
};

/* A slow task on the host, which holds back whatever touches the element. */
static void delay_one_element(struct program *program, struct access access)
{
    access.mode = BERTH_UPDATE;
    access.box.rank = access.datum->rank;
    for (unsigned axis = 0; axis < access.box.rank; axis++) {
        access.box.origin[axis] = draw(program, access.datum->extent[axis]);
        access.box.extent[axis] = 1;
    }
    struct crew host = crew_of(draw_runner(program, IN_HOST, HOST));
    struct action action = draw_action(program, &host, &access, 0);
    action.job.seconds = 1e-3;
    submit_action(program, &host, action, true);
}

/* An action that, with luck, writes a datum jointly where it can be evicted. An overwrite is the
 * harder case: a late member must fetch what the others wrote. */
static struct action draw_joint_write(struct program *program, const struct crew *grid,
                                      const struct access *first)
{
    berth_mode mode = one_in(program, 3) ? BERTH_UPDATE : BERTH_WRITE;
    for (int tries = 1;; tries++) {
        struct action action = draw_action(program, grid, first, WORK_VIEWS - 1);
        bool suits = tries == TRIES_FOR_A_JOINT_WRITE;
        for (unsigned i = 0; i < action.access_count; i++) {
            const struct access *access = &action.accesses[i];
            suits |= access->joint && access->mode == mode &&
                     room_needed(&access->spot, access->datum) > 0;
        }
        if (suits)
            return action;
        program->digest_count -= grid->count;
    }
}

static void take_all_room(struct program *program, int device)
{
    struct crew hog = crew_of(draw_runner(program, IN_DEVICE, device));
    struct action action = draw_action(program, &hog, NULL, 0);
    action.job.scratch_bytes = (uint32_t)program->task_room;
    submit_action(program, &hog, action, true);
}

/* Makes one member of a grid late. Other tasks then get between it and the rest, and under a tight
 * budget evict what those have written. */
void step_stagger(struct program *program)
{
    struct access baton = {draw_datum(program), BERTH_READ,
                           .spot = {AT_HOST, berth_place_host(), .device = HOST}};
    if (!baton.datum || is_token(baton.datum) || baton.datum->read_only || !is_written(&baton))
        return;
    delay_one_element(program, baton);

    const struct crew *grid = &program->grids[draw(program, GRIDS)];
    baton.has_reach = baton.confined = true;
    baton.approach.portion = PORTION_SHARE;
    submit_action(program, grid, draw_joint_write(program, grid, &baton), true);
    for (uint32_t member = 0; member < grid->count && member < MOST_HOGS; member++)
        if (program->task_room < ROOMY && grid->runners[member].device != HOST)
            take_all_room(program, grid->runners[member].device);
}

/* Between two waits, tasks with no data take the room of some devices. Whatever moves is evicted.
 */
void step_squeeze(struct program *program)
{
    if (program->task_room == ROOMY || program->device_count == 0)
        return;
    step_wait_on_context(program);
    berth_counters before = rig_counters(program->rig);
    for (unsigned count = 1 + draw(program, MOST_HOGS); count > 0; count--)
        take_all_room(program, draw_device(program));
    step_wait_on_context(program);
    berth_counters after = rig_counters(program->rig);
    bool evicted = after.evictions > before.evictions;
    tally_if(program, TRAIT_EVICTION_TO_HOST, evicted && after.bytes_down > before.bytes_down);
    tally_if(program, TRAIT_EVICTION_TO_PEER, evicted && after.bytes_peer > before.bytes_peer);
}

static void submit_behind_gate(struct program *program)
{
    struct crew lone;
    const struct crew *crew = draw_crew(program, false, &lone);
    struct access gate = {&program->gate, BERTH_READ, .spot.device = HOST};
    struct action action = draw_action(program, crew, &gate, WORK_VIEWS - 1);
    action.group = 0;
    action.cancelled = true;
    submit_action(program, crew, action, false);
}

berth_lease *close_gate(struct program *program)
{
    berth_lease *gate;
    narrate(program, "close the gate");
    EXPECT_OK(berth_data_acquire(program->gate.handle, berth_place_host(), BERTH_WRITE, &gate));
    return gate;
}

void cancel_and_open_gate(struct program *program, berth_lease *gate)
{
    narrate(program, "cancel group 0, and open the gate");
    program->has_cancelled = true;
    EXPECT_OK(berth_group_cancel(program->groups[0]));
    EXPECT_OK(berth_lease_release(gate));
}

/* A new group and a gate make it certain that these tasks, and no others, are cancelled. */
void step_cancel(struct program *program)
{
    if (!program->has_failures)
        return;
    replace_group(program, 0);
    berth_lease *gate = close_gate(program);
    for (unsigned count = 1 + draw(program, 2); count > 0; count--)
        submit_behind_gate(program);
    cancel_and_open_gate(program, gate);
}
