/* Commutative access. Two bodies that overlapped would lose an addition, and in the simulator they
 * would be reported as a race. */
#include "support/random.h"
#include "tests/runtime/reductions/totals.h"

TEST(a_ready_task_overtakes_one_that_it_commutes_with, ON_ALL)
{
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    berth_data *seen = new_array(rig, "seen");
    berth_group *group = new_group(rig);
    struct gate gate = gate_shut(rig);
    ADD(rig, 1, BERTH_DEPS(berth_commute(x), berth_read(gate.token)));
    ADD(rig, 10, BERTH_DEPS(berth_commute(x)), .group = group);
    ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_write(seen)));
    ADD(rig, 100, BERTH_DEPS(berth_commute(x)));
    EXPECT_OK(berth_group_wait(group));
    gate_open(gate);
    EXPECT_VALUE(seen, 11);
    EXPECT_VALUE(x, 111);
}

static berth_status append_digit(berth_task *task)
{
    uint32_t *words = berth_task_data(task, 0);
    for (uint64_t i = 0; i < WORDS; i++)
        words[i] = 10 * words[i] + *(const uint32_t *)berth_task_args(task);
    return BERTH_OK;
}

static const berth_kind append = {.name = "append", .cpu = append_digit};

TEST(tasks_that_become_ready_together_keep_their_order, ON_NONE | ON_H100X1)
{
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    berth_lease *lease = acquire(x, BERTH_UPDATE);
    for (uint32_t digit = 1; digit <= 5; digit++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &append, BERTH_ARGS(digit),
                               BERTH_DEPS(berth_commute(x))));
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_VALUE(x, 12345);
}

TEST(a_contributor_with_a_priority_gets_the_one_copy_first, ON_NONE | ON_H100X1)
{
    RIG_START(rig, .workers = 1);
    berth_data *total = summed(new_array(rig, "total"));
    struct gate gate = gate_shut(rig);
    for (uint32_t digit = 1; digit <= 3; digit++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &append, BERTH_ARGS(digit),
                               BERTH_DEPS(berth_reduce(total), berth_read(gate.token)),
                               .priority = digit == 3));
    gate_open(gate);
    berth_lease *lease = acquire(total, BERTH_READ);
    EXPECT_EQ(*(const uint32_t *)berth_lease_data(lease) / 100, 3);
    EXPECT_OK(berth_lease_release(lease));
}

TEST(a_turn_holds_up_only_what_overlaps, ON_ALL)
{
    const berth_box lower = {1, {0}, {WORDS / 2}};
    const berth_box upper = {1, {WORDS / 2}, {WORDS / 2}};
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    berth_group *group = new_group(rig);
    berth_task *holder;
    berth_lease *lease;
    EXPECT_OK(BERTH_BEGIN(rig->context, &holder, .on = berth_exec_host(),
                          BERTH_DEPS(berth_within(berth_commute(x), &lower))));
    ADD(rig, 5, BERTH_DEPS(berth_commute(x)));
    ADD(rig, 1, BERTH_DEPS(berth_within(berth_commute(x), &upper)), .group = group);
    EXPECT_OK(berth_group_wait(group));
    ADD(rig, 1, BERTH_DEPS(berth_within(berth_commute(x), &lower)), .group = group);
    EXPECT_STATUS(berth_group_wait(group), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_data_acquire(x, berth_place_host(), BERTH_COMMUTE, &lease),
                  BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_task_end(holder, BERTH_OK));
    EXPECT_VALUE(x, 6);
}

TEST(a_wait_writes_home_what_came_after_a_later_lease, ON_GPUS)
{
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 0);
    struct gate gate = gate_shut(rig);
    ADD(rig, 3, BERTH_DEPS(berth_commute(x.data), berth_read(gate.token)));
    EXPECT_OK(berth_lease_release(acquire(x.data, BERTH_COMMUTE)));
    gate_open(gate);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, x.memory, 3);
}

TEST(tasks_that_commute_on_several_data_all_finish, ON_EVERY_MACHINE)
{
    enum {
        DATA = 7
    };
    berth_data *data[DATA];
    uint32_t sums[DATA] = {0};
    for (int which = 0; which < DATA; which++)
        data[which] = wrap_array(rig, MEMORY_PINNED, 0).data;
    uint64_t seed = 5;
    struct gate gate = gate_shut(rig);
    for (uint32_t nth = 0; nth < scaled(400); nth++) {
        berth_dep deps[WORK_VIEWS] = {berth_read(gate.token)};
        uint64_t first = random_below(&seed, DATA);
        uint64_t step = 1 + random_below(&seed, DATA - 1);
        uint64_t count = 1 + random_below(&seed, WORK_VIEWS - 1);
        for (uint64_t dep = 0; dep < count; dep++) {
            uint64_t which = (first + dep * step) % DATA;
            deps[1 + dep] =
                random_below(&seed, 100) ? berth_commute(data[which]) : berth_update(data[which]);
            sums[which] += nth;
        }
        ADD(rig, nth, .on = nth_exec(rig, nth / 16), .deps = deps, .dep_count = 1 + count);
    }
    gate_open(gate);
    for (int which = 0; which < DATA; which++)
        EXPECT_VALUE(data[which], sums[which]);
}

/* One of the two data is always held, so a task that took both or none would wait for ever. */
TEST(a_task_is_not_turned_away_for_ever, ON_NONE | ON_H100X1)
{
    berth_data *data[] = {wrap_array(rig, MEMORY_PAGEABLE, 0).data,
                          wrap_array(rig, MEMORY_PAGEABLE, 0).data};
    berth_lease *held = acquire(data[0], BERTH_COMMUTE);
    ADD(rig, 1, BERTH_DEPS(berth_commute(data[0]), berth_commute(data[1])));
    berth_lease *next;
    unsigned rounds = 1;
    for (;
         berth_data_acquire(data[rounds % 2], berth_place_host(), BERTH_COMMUTE, &next) == BERTH_OK;
         rounds++) {
        EXPECT_AT_MOST(rounds, 100);
        EXPECT_OK(berth_lease_release(held));
        held = next;
    }
    EXPECT_AT_LEAST(rounds, 2);
    EXPECT_OK(berth_lease_release(held));
    EXPECT_VALUE(data[0], 1);
    EXPECT_VALUE(data[1], 1);
}

TEST(a_failure_spoils_what_the_task_commutes_on, ON_ALL)
{
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    ADD(rig, 1, BERTH_DEPS(berth_commute(x)));
    SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_commute(x)));
    ADD(rig, 1, BERTH_DEPS(berth_commute(x)));
    EXPECT_ERROR(berth_data_wait(x), BERTH_ERROR_TASK, "status word 42");
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
}

/* A task's read ignores that task's own update, which the next task's read must not. */
TEST(tasks_that_name_a_datum_twice_keep_their_order_and_still_commute, ON_ALL)
{
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    berth_data *total = wrap_array(rig, MEMORY_PAGEABLE, 0).data;
    struct gate gate = gate_shut(rig);
    ADD(rig, 1,
        BERTH_DEPS(berth_read(gate.token), berth_read(x), berth_write(new_array(rig, "y"))));
    EXPECT_OK(
        BERTH_SUBMIT(rig->context, .kind = &idle_kind, BERTH_DEPS(berth_read(x), berth_read(x))));
    ADD(rig, 0, BERTH_DEPS(berth_update(x), berth_read(x)));
    for (int nth = 0; nth < 10; nth++)
        ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_read(x), berth_commute(total)));
    gate_open(gate);
    EXPECT_VALUE(total, 10 * (2 + 2));
}
