/* Members that fail, are skipped or are cancelled. */
#include "tests/runtime/places/roll.h"

static berth_dep share_of(const struct field *field, berth_mode mode, const berth_reach *reach)
{
    return (berth_dep){field->data, mode, .reach = reach};
}

TEST(a_group_waits_for_every_member, ON_ANY)
{
    berth_exec grid = GRID(rig, rig_first_exec(rig), berth_exec_host(), rig_first_exec(rig));
    struct field field = small_field(rig);
    add_to_rows(rig, &field, berth_exec_host(), HOST, (berth_range){30, 31, 1, 1}, SLOW);
    struct roll *roll = new_roll(rig);
    berth_group *group = new_group(rig);
    CALL_ROLL(rig, roll, .on = grid, BERTH_DEPS(share_of(&field, BERTH_READ, &own_share)),
              .group = group);
    EXPECT_OK(berth_group_wait(group));
    EXPECT_EQ(roll_present(roll), 7);
}

TEST(cancelling_a_group_skips_every_member_that_has_not_started, ON_COMPOSABLE)
{
    berth_exec grid = row_of(rig, 4);
    berth_place composite = composite_over(rig, grid, NULL);
    struct field field = small_field(rig);
    struct gate gate = gate_shut(rig);
    struct roll *roll = new_roll(rig);
    berth_group *group = new_group(rig);
    CALL_ROLL(rig, roll, .on = grid, .group = group,
              BERTH_DEPS(berth_at(berth_update(field.data), composite), berth_read(gate.token)));
    EXPECT_OK(berth_group_cancel(group));
    gate_open(gate);
    EXPECT_STATUS(berth_group_wait(group), BERTH_ERROR_CANCELLED);
    EXPECT_EQ(roll_present(roll), 0);
    EXPECT_EQ(rig_counters(rig).tasks_skipped, 4);
    EXPECT_STATUS(berth_data_wait(field.data), BERTH_ERROR_CANCELLED);

    PASS(rig, .on = grid, .to = &field, .to_at = composite, .overwrites = true);
    EXPECT_FIELD(field);
}

TEST(the_other_members_run_when_one_fails, ON_ANY)
{
    struct roll *roll = new_roll(rig);
    roll->failing = 1 << 2;
    CALL_ROLL(rig, roll, .on = row_of(rig, 4));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "roll", "number 2");
    EXPECT_EQ(roll_present(roll), 0xf);
    EXPECT_EQ(rig_counters(rig).tasks_failed, 1);
    EXPECT_EQ(rig_counters(rig).tasks_skipped, 0);
}

TEST(of_several_members_that_fail_the_first_is_reported, ON_ANY)
{
    struct roll *roll = new_roll(rig);
    roll->failing = 1 << 1 | 1 << 3;
    CALL_ROLL(rig, roll, .on = row_of(rig, 4));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "number 1");
    EXPECT_EQ(rig_counters(rig).tasks_failed, 2);
}

TEST(a_member_that_fails_spoils_only_its_share, ON_ANY)
{
    berth_exec grid = row_of(rig, 4);
    struct field field = small_field(rig);
    struct roll *writers = new_roll(rig), *readers = new_roll(rig), *neighbours = new_roll(rig);
    writers->failing = 1 << 0;
    CALL_ROLL(rig, writers, .on = grid, BERTH_DEPS(share_of(&field, BERTH_UPDATE, &own_share)));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "number 0");

    berth_group *group = new_group(rig);
    CALL_ROLL(rig, readers, .on = grid, BERTH_DEPS(share_of(&field, BERTH_READ, &own_share)),
              .group = group);
    CALL_ROLL(rig, neighbours, .on = grid, BERTH_DEPS(share_of(&field, BERTH_READ, &one_row)),
              .group = group);
    EXPECT_ERROR(berth_group_wait(group), BERTH_ERROR_TASK, "number 0");
    EXPECT_EQ(roll_present(readers), 0xe);
    EXPECT_EQ(roll_present(neighbours), 0xc);

    PASS(rig, .on = grid, .to = &field, .to_reach = &own_share, .overwrites = true);
    EXPECT_FIELD(field);
}

/* Whichever member it is, a later one that succeeds must not hide it. */
static void fail_each_joint_writer(struct rig *rig, berth_mode mode, bool late)
{
    berth_kind kind = roll_kind;
    kind.status_word = late ? BERTH_ON : BERTH_OFF;
    berth_exec grid = row_of(rig, 4);
    berth_place composite = composite_over(rig, grid, NULL);
    struct field field = small_field(rig);
    const char *cause = late ? "status word 42" : "told to fail";
    for (uint32_t culprit = 0; culprit < 4; culprit++) {
        test_note("with member %u failing, in mode %d", culprit, mode);
        struct roll *roll = new_roll(rig);
        *(late ? &roll->failing_late : &roll->failing) = 1U << culprit;
        CALL_ROLL(rig, roll, .kind = &kind, .on = grid,
                  BERTH_DEPS((berth_dep){field.data, mode, .place = composite}));
        EXPECT_ERROR(berth_data_wait(field.data), BERTH_ERROR_TASK, cause);
        EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, cause);
        PASS(rig, .on = grid, .to = &field, .to_at = composite, .overwrites = true);
        EXPECT_FIELD(field);
    }
}

TEST(a_member_that_fails_spoils_all_that_the_members_write_together, ON_COMPOSABLE)
{
    fail_each_joint_writer(rig, BERTH_WRITE, false);
    fail_each_joint_writer(rig, BERTH_UPDATE, false);
}

TEST(a_members_status_word_spoils_all_that_the_members_write_together, ON_COMPOSABLE)
{
    fail_each_joint_writer(rig, BERTH_WRITE, true);
    fail_each_joint_writer(rig, BERTH_UPDATE, true);
}

TEST(a_token_that_members_write_carries_the_failure_of_any, ON_ANY)
{
    berth_data *token = new_token(rig);
    struct roll *roll = new_roll(rig);
    roll->failing = 1 << 1;
    CALL_ROLL(rig, roll, .on = row_of(rig, 4), BERTH_DEPS(berth_write(token)));
    EXPECT_ERROR(berth_data_wait(token), BERTH_ERROR_TASK, "number 1");
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
}

TEST(a_reader_that_was_issued_early_is_spoiled_by_any_joint_writer, ON_COMPOSABLE)
{
    berth_kind kind = roll_kind;
    kind.status_word = BERTH_ON;
    berth_exec grid = row_of(rig, 4);
    berth_place composite = composite_over(rig, grid, NULL);
    for (uint32_t culprit = 0; culprit < 4; culprit++) {
        test_note("with member %u failing", culprit);
        struct field field = small_field(rig), copy = small_field(rig);
        struct roll *roll = new_roll(rig);
        roll->failing_late = 1U << culprit;
        CALL_ROLL(rig, roll, .kind = &kind, .on = grid, .cost.seconds = SLOW,
                  BERTH_DEPS(berth_at(berth_write(field.data), composite)));
        PASS(rig, .on = member_of(grid, 1), .from = &field, .to = &copy);
        EXPECT_ERROR(berth_data_wait(copy.data), BERTH_ERROR_TASK, "status word 42");
        EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    }
}

TEST(host_and_device_members_that_write_together_keep_each_others_failures, ON_GPUS)
{
    berth_exec host = berth_exec_host(), device = berth_exec_device(0);
    berth_exec grid = GRID(rig, device, host, device, host);
    for (uint32_t turn = 0; turn < 8; turn++) {
        test_note("in turn %u", turn);
        berth_dep dep = {small_field(rig).data, turn / 4 ? BERTH_UPDATE : BERTH_WRITE,
                         .place = HOST};
        struct roll *roll = new_roll(rig);
        roll->failing = 1U << turn % 4;
        CALL_ROLL(rig, roll, .on = grid, BERTH_DEPS(dep), .cost.seconds = SLOW);
        EXPECT_ERROR(berth_data_wait(dep.data), BERTH_ERROR_TASK, "told to fail");
        EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    }
}

TEST(replicas_of_a_spoiled_datum_are_not_read, ON_ANY)
{
    struct field field = small_field(rig);
    berth_exec grid = row_of(rig, 4);
    read_everywhere(rig, &field, grid, berth_place_deferred());
    SUBMIT_LATE_FAILURE(rig, .on = rig_first_exec(rig), BERTH_DEPS(berth_update(field.data)));
    struct field result = small_field(rig);
    PASS(rig, .on = grid, .from = &field, .from_at = berth_place_deferred(), .to = &result,
         .to_reach = &own_share);
    EXPECT_ERROR(berth_data_wait(result.data), BERTH_ERROR_TASK, "status word 42");
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    EXPECT_EQ(rig_counters(rig).tasks_skipped, 4);
}

/* The kernel is another context's, so NCCL is the first to meet the fault in this one. */
TEST(a_fault_that_keeps_nccl_from_connecting_is_reported_as_one, ON_PEERS)
{
    CALL_ROLL(rig, new_roll(rig), .on = row_of(rig, 4));
    settle(rig);
    berth_context *other;
    EXPECT_OK(berth_context_create(&(berth_context_desc){.machine = rig->machine}, &other));
    EXPECT_OK(berth_sim_fault_device(rig->machine, 2));
    EXPECT_OK(BERTH_SUBMIT(other, .kind = &idle_kind, .on = berth_exec_device(2)));
    EXPECT_STATUS(berth_context_destroy(other), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_ERROR(BERTH_SUBMIT(rig->context, .kind = &collective_roll_kind, .on = row_of(rig, 4)),
                 BERTH_ERROR_DEVICE_FAULT, "device 2");
}

TEST(a_fault_before_a_collective_ends_the_wait, ON_PEERS)
{
    CALL_ROLL(rig, new_roll(rig), .kind = &collective_roll_kind, .on = row_of(rig, 4));
    settle(rig);
    EXPECT_OK(berth_sim_fault_device(rig->machine, 2));
    CALL_ROLL(rig, new_roll(rig), .kind = &collective_roll_kind, .on = row_of(rig, 4));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEVICE_FAULT);
    EXPECT_OK(berth_sim_check(rig->machine));
}
