/* Open tasks on a grid, whose members the caller goes through. */
#include "tests/runtime/places/fields.h"

static berth_dep own_words(berth_dep dep)
{
    return berth_reaching(dep, &own_share);
}

static void add_to_share(struct rig *rig, berth_task *member, uint32_t addend)
{
    berth_range share = berth_task_share(member, 0).axis[0];
    uint32_t *words = (uint32_t *)berth_task_data(member, 0) + share.begin;
    struct work work = work_to_add(words, addend, 0);
    work.views[0].extent[0] = (uint32_t)(share.end - share.begin);
    if (berth_task_device(member) < 0)
        caller_run(rig, -1, &work);
    else
        caller_launch(rig, berth_task_stream(member), &work);
}

/* Returns how many members there were. */
static uint32_t add_in_turn(struct rig *rig, berth_exec grid, berth_dep dep, uint32_t addend)
{
    berth_task *member;
    uint32_t count = 0;
    EXPECT_OK(BERTH_BEGIN(rig->context, &member, .on = grid, BERTH_DEPS(dep)));
    for (; member; count++) {
        EXPECT_EQ(berth_task_member(member).index, count);
        add_to_share(rig, member, addend);
        EXPECT_OK(berth_task_next(&member));
    }
    return count;
}

TEST(open_members_each_update_their_own_share, ON_ANY)
{
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    ADD(rig, 10, BERTH_DEPS(berth_update(x)), .cost.seconds = SLOW);
    EXPECT_EQ(add_in_turn(rig, row_of(rig, 4), own_words(berth_update(x)), 100), 4);
    EXPECT_EQ(add_in_turn(rig, row_of(rig, 3), own_words(berth_commute(x)), 1000), 3);
    EXPECT_VALUE(x, 1111);
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 8);
}

TEST(open_members_update_one_instance_together, ON_COMPOSABLE)
{
    berth_exec grid = row_of(rig, 4);
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    ADD(rig, 10, BERTH_DEPS(berth_update(x)), .cost.seconds = SLOW);
    add_in_turn(rig, grid, berth_at(berth_update(x), composite_over(rig, grid, NULL)), 100);
    ADD(rig, 1000, BERTH_DEPS(berth_update(x)));
    EXPECT_VALUE(x, 1111);
}

TEST(an_open_member_may_be_a_callers_stream_or_the_host, ON_GPUS)
{
    berth_stream stream = caller_stream(rig, 0);
    berth_exec grid = GRID(rig, berth_exec_stream(stream), berth_exec_host());
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    berth_task *member;
    EXPECT_OK(BERTH_BEGIN(rig->context, &member, .on = grid));
    EXPECT(berth_task_stream(member) == stream);
    EXPECT_OK(berth_task_next(&member));
    EXPECT(berth_task_device(member) == -1);
    EXPECT_OK(berth_task_end(member, BERTH_OK));
    add_in_turn(rig, grid, own_words(berth_update(x)), 1);
    EXPECT_VALUE(x, 2);
}

TEST(an_open_task_on_no_grid_has_no_next_member, ON_ANY)
{
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    EXPECT_EQ(add_in_turn(rig, rig_first_exec(rig), berth_update(x), 1), 1);
    EXPECT_VALUE(x, 2);
}

TEST(a_task_submitted_between_open_members_follows_them_all, ON_ANY)
{
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data, *copy = new_array(rig, "copy");
    berth_task *member;
    EXPECT_OK(BERTH_BEGIN(rig->context, &member, .on = row_of(rig, 2),
                          BERTH_DEPS(own_words(berth_update(x)))));
    ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_write(copy)));
    EXPECT_STATUS(berth_data_wait(copy), BERTH_ERROR_DEADLOCK);
    while (member) {
        add_to_share(rig, member, 5);
        EXPECT_OK(berth_task_next(&member));
    }
    EXPECT_VALUE(copy, 6);
}

TEST(members_that_are_never_opened_spoil_their_shares, ON_ANY)
{
    static const berth_status outcomes[] = {BERTH_OK, BERTH_ERROR_IO};
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
        berth_task *member;
        EXPECT_OK(BERTH_BEGIN(rig->context, &member, .on = row_of(rig, 3),
                              BERTH_DEPS(own_words(berth_update(x)))));
        EXPECT_OK(berth_task_end(member, outcomes[i]));
        berth_status cause = i ? BERTH_ERROR_IO : BERTH_ERROR_TASK;
        EXPECT_ERROR(berth_data_wait(x), cause, i ? "member 0" : "member 1");
        EXPECT_STATUS(berth_context_wait(rig->context), cause);
    }
}

TEST(an_open_grid_with_a_spoiled_input_is_skipped_whole, ON_ANY)
{
    berth_data *bad = new_array(rig, "bad"), *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    berth_task *member = NULL;
    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_write(bad)));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    EXPECT_STATUS(BERTH_BEGIN(rig->context, &member, .on = row_of(rig, 3),
                              BERTH_DEPS(own_words(berth_update(x)), berth_read(bad))),
                  BERTH_ERROR_TASK);
    EXPECT(!member);
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    EXPECT_EQ(rig_counters(rig).tasks_skipped, 3);
}

TEST(an_open_grid_that_cannot_begin_changes_nothing, ON_ANY)
{
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    struct gate gate = gate_shut(rig);
    berth_task *member = NULL;
    EXPECT_STATUS(BERTH_BEGIN(rig->context, &member, .on = row_of(rig, 3),
                              BERTH_DEPS(own_words(berth_write(x)), berth_read(gate.token))),
                  BERTH_ERROR_DEADLOCK);
    gate_open(gate);
    EXPECT_VALUE(x, 1);
}

TEST(a_later_member_that_cannot_be_opened_fails_the_rest, ON_ANY)
{
    struct field field = wrap_field(rig, MEMORY_PINNED, 4, 3, 4);
    berth_task *holder = hold_row(rig, &field, 1), *member;
    EXPECT_OK(BERTH_BEGIN(rig->context, &member, .on = row_of(rig, 3),
                          BERTH_DEPS(own_words(berth_update(field.data)))));
    EXPECT_ERROR(berth_task_next(&member), BERTH_ERROR_DEADLOCK, "member 1");
    EXPECT(!member);
    EXPECT_OK(berth_task_end(holder, BERTH_OK));
    EXPECT_ERROR(berth_data_wait(field.data), BERTH_ERROR_TASK, "member 1", "stuck");
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
}

/* The dispatchers are kept busy, so that they get to the unopened members at once. */
TEST(a_member_that_ends_early_does_not_hide_the_failure_of_the_rest, ON_THREADED)
{
    berth_exec grid = row_of(rig, 3);
    for (uint64_t round = 0; round < scaled(100); round++) {
        berth_data *x = wrap_array(rig, MEMORY_MANAGED, 0).data;
        berth_task *member;
        EXPECT_OK(BERTH_BEGIN(rig->context, &member, .on = grid,
                              BERTH_DEPS(berth_at(berth_update(x), berth_place_managed()))));
        for (int other = 0; other < 8; other++)
            EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind));
        EXPECT_OK(berth_task_end(member, BERTH_OK));
        EXPECT_STATUS(berth_data_wait(x), BERTH_ERROR_TASK);
        berth_data_destroy(x);
        EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    }
}
