/* Which step comes next. */
#include "tests/runtime/random/program.h"

static const struct choice steps[] = {
    {{110, 400}, step_submit},
    {{8, 0}, step_submit_on_stream},
    {{10, 0}, step_begin_and_end},
    {{5, 2}, step_stagger},
    {{2, 1}, step_cancel},
    {{4, 8}, step_commute},
    {{4, 8}, step_reduce},
    {{2, 4}, step_change_reducer},
    {{8, 1}, step_acquire},
    {{8, 0}, step_acquire_on_stream},
    {{12, 16}, step_define},
    {{6, 6}, step_destroy},
    {{3, 0}, step_unwrap},
    {{4, 6}, step_discard},
    {{12, 8}, step_prefetch},
    {{12, 1}, step_keep_or_let_go},
    {{10, 10}, step_split},
    {{3, 3}, step_destroy_tiling},
    {{8, 16}, step_copy_box},
    {{3, 3}, step_resize},
    {{2, 1}, step_wait_on_context},
    {{4, 1}, step_wait_on_datum},
    {{3, 0}, step_wait_on_group},
    {{1, 1}, step_replace_group},
    {{3, 0}, step_fence},
    {{1, 0}, step_trim},
    {{4, 1}, step_squeeze},
    {{12, 4}, step_begin_famine},
    {{3, 6}, step_fill},
    {{3, 6}, step_copy},
};

static const struct choice replay_steps[] = {
    {{6, 6}, step_record},        {{20, 20}, step_launch},          {{6, 2}, step_loop},
    {{5, 5}, step_set_args},      {{1, 1}, step_destroy_recording}, {{3, 1}, step_cancel_launch},
    {{2, 1}, step_record_a_loop},
};

void take_one_of(struct program *program, const struct choice *choices, size_t count)
{
    bool style = program->runs_ahead;
    unsigned total = 0;
    for (size_t i = 0; i < count; i++)
        total += choices[i].weights[style];
    size_t chosen = 0;
    for (unsigned lot = draw(program, total); lot >= choices[chosen].weights[style]; chosen++)
        lot -= choices[chosen].weights[style];
    choices[chosen].take(program);
    famine_taint_tiles(program);
}

void take_a_step(struct program *program)
{
    if (program->has_recordings && one_in(program, 3))
        take_one_of(program, replay_steps, COUNT_OF(replay_steps));
    else
        take_one_of(program, steps, COUNT_OF(steps));
    if (berth_sim_check(program->rig->machine) != BERTH_OK)
        FAIL_TEST("the simulator objected during step %u", program->step);
}
