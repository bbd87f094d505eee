/* Who owns data, and where tasks therefore run. */
#include "tests/runtime/ranks/owned.h"

#include <berth/operations.h>

static berth_status count_run(berth_task *task)
{
    ++**(int *const *)berth_task_args(task);
    return BERTH_OK;
}

#define EXPECT_RUN_ON(rig, rank, ...) \
    EXPECT_EQ(runs_here(rig, BERTH_TASK(__VA_ARGS__)), my_rank(rig) == (rank))

static int runs_here(struct rig *rig, const berth_task_desc *task)
{
    static const berth_kind kind = {.name = "count", .cpu = count_run};
    int runs = 0;
    int *counter = &runs;
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .on = berth_exec_host(),
                           BERTH_ARGS(counter), .deps = task->deps, .dep_count = task->dep_count,
                           .rank_plus_one = task->rank_plus_one));
    EXPECT_OK(berth_context_wait(rig->context));
    return runs;
}

RANKS_TEST(a_task_runs_on_the_owner_of_what_it_writes_or_else_reads_or_reduces, ON_TROUPES, 4)
{
    berth_data *a = owned_by(rig, 1, "a", 1);
    berth_data *b = owned_by(rig, 2, "b", 2);
    berth_data *total = owned_by(rig, 3, "total", 3);
    berth_data *token = new_token(rig);
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_UINT32));
    EXPECT_EQ(berth_context_rank(rig->context), my_rank(rig));
    EXPECT_EQ(berth_context_ranks(rig->context), 4);
    EXPECT_EQ(berth_data_owner(b), 2);

    EXPECT_RUN_ON(rig, 2, BERTH_DEPS(berth_read(a), berth_update(b)));
    EXPECT_RUN_ON(rig, 2, BERTH_DEPS(berth_read(a), berth_commute(b)));
    EXPECT_RUN_ON(rig, 1, BERTH_DEPS(berth_reduce(total), berth_update(a), berth_update(b)));
    EXPECT_RUN_ON(rig, 2, BERTH_DEPS(berth_reduce(total), berth_read(b), berth_read(a)));
    EXPECT_RUN_ON(rig, 3, BERTH_DEPS(berth_write(token), berth_reduce(total)));
    EXPECT_RUN_ON(rig, 1, BERTH_DEPS(berth_update(token), berth_read(a)));
    EXPECT_RUN_ON(rig, 0, BERTH_DEPS(berth_read(token)));
    EXPECT_RUN_ON(rig, 0, 0);
    EXPECT_RUN_ON(rig, 3, BERTH_DEPS(berth_update(a)), BERTH_ON_RANK(3));
}

RANKS_TEST(what_is_written_elsewhere_goes_to_its_owner_once, ON_TROUPES, 3)
{
    struct array x = wrapped_on_all(rig, 0, MEMORY_PINNED, 1);
    struct array y = wrapped_on_all(rig, 1, MEMORY_DEVICE, 1);
    ADD(rig, 7, BERTH_DEPS(berth_write(x.data), berth_write(y.data)), BERTH_ON_RANK(2));
    check_on(rig, 2, x.data, 7);
    EXPECT_EQ(bytes_received(rig), my_rank(rig) == 2 ? 0 : BYTES);
    if (my_rank(rig) < 2)
        EXPECT_MEMORY(rig, my_rank(rig) == 0 ? x.memory : y.memory, 7);
}

RANKS_TEST(a_rank_spends_nothing_on_the_tasks_of_others, ON_TROUPES, 3)
{
    berth_data *x = owned_by(rig, 0, "x", 1);
    berth_data *y = blank_on(rig, 1, "y");
    for (int i = 0; i < 10; i++)
        ADD(rig, 1, BERTH_DEPS(berth_read(x), berth_write(y)));
    EXPECT_OK(berth_context_wait(rig->context));
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.tasks_submitted, my_rank(rig) == 1 ? 10 : 0);
    EXPECT_EQ(counters.tasks_foreign, my_rank(rig) == 1 ? 0 : 10);
    EXPECT_EQ(counters.bytes_sent, my_rank(rig) == 0 ? BYTES : 0);
    if (my_rank(rig) == 2)
        EXPECT_EQ(counters.allocations, 0);
}

RANKS_TEST(arguments_devices_and_groups_need_not_agree, ON_TROUPES, 2)
{
    berth_data *x = owned_by(rig, 1, "x", 1);
    berth_group *group = my_rank(rig) == 1 ? new_group(rig) : NULL;
    ADD(rig, 10 * (uint32_t)my_rank(rig), BERTH_DEPS(berth_update(x)), .group = group,
        .on = group ? rig_first_exec(rig) : berth_exec_host(), .priority = my_rank(rig));
    if (group) {
        EXPECT_OK(berth_group_wait(group));
        EXPECT_OK(berth_data_prefetch(x, berth_place_host()));
    }
    EXPECT_VALUE(x, 11);
}

RANKS_TEST(a_token_orders_a_task_after_writers_on_other_ranks, ON_TROUPES, 2)
{
    static int runs;
    static const berth_kind kind = {.name = "count", .cpu = count_run};
    int *counter = &runs;
    berth_data *token = new_token(rig);
    sum_over_ranks(rig, my_rank(rig) == 0 ? (uint64_t)(runs = 0) : 0);
    for (int i = 0; i < 200; i++)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .on = berth_exec_host(),
                               BERTH_ARGS(counter), BERTH_DEPS(berth_update(token)),
                               BERTH_ON_RANK(i % 2)));
    EXPECT_EQ(bytes_received(rig), 0);
    EXPECT_EQ(runs, 200);
}

TEST(blocked_owners_have_runs_that_differ_by_one_at_most, ON_NONE)
{
    (void)rig;
    for (int ranks = 1; ranks <= 9; ranks++) {
        for (uint64_t count = 1; count < 40; count++) {
            uint64_t runs[9] = {0};
            for (uint64_t i = 0; i < count; i++) {
                int owner = berth_owner_blocked(i, count, ranks);
                EXPECT_AT_MOST(owner, ranks - 1);
                EXPECT_AT_LEAST(owner, i > 0 ? berth_owner_blocked(i - 1, count, ranks) : 0);
                runs[owner]++;
            }
            for (int rank = 0; rank < ranks; rank++)
                EXPECT_AT_MOST(runs[rank] - count / (uint64_t)ranks, 1);
        }
    }
    EXPECT_EQ(berth_owner_blocked(UINT64_MAX - 1, UINT64_MAX, 1000), 999);
    EXPECT_EQ(berth_owner_blocked(UINT64_MAX / 2, UINT64_MAX, 3), 1);
}

TEST(cyclic_owners_go_row_by_row_through_the_squarest_grid, ON_NONE)
{
    static const berth_rank_grid squarest[] = {{1, 1}, {1, 2}, {2, 2}, {2, 3},   {1, 7},
                                               {2, 4}, {3, 4}, {8, 8}, {32, 32}, {1, INT32_MAX}};
    (void)rig;
    for (size_t i = 0; i < COUNT_OF(squarest); i++) {
        berth_rank_grid grid = berth_rank_grid_of(squarest[i].rows * squarest[i].columns);
        EXPECT_EQ(grid.rows, squarest[i].rows);
        EXPECT_EQ(grid.columns, squarest[i].columns);
    }
    static const int owners[4][3] = {{0, 1, 0}, {2, 3, 2}, {4, 5, 4}, {0, 1, 0}};
    for (uint64_t i = 0; i < 4; i++)
        for (uint64_t j = 0; j < 3; j++)
            EXPECT_EQ(berth_owner_cyclic(i, j, (berth_rank_grid){3, 2}), owners[i][j]);
}

TEST(owner_functions_give_no_rank_for_what_has_none, ON_NONE)
{
    (void)rig;
    EXPECT_EQ(berth_owner_blocked(3, 8, 0), BERTH_NO_RANK);
    EXPECT_EQ(berth_owner_blocked(8, 8, 4), BERTH_NO_RANK);
    EXPECT_EQ(berth_owner_cyclic(3, 4, (berth_rank_grid){0}), BERTH_NO_RANK);
    EXPECT_EQ(berth_owner_cyclic(3, 4, berth_rank_grid_of(-1)), BERTH_NO_RANK);
}

TEST(an_ordinary_context_is_rank_0_of_1, ON_TROUPES)
{
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    EXPECT_EQ(berth_context_rank(rig->context), 0);
    EXPECT_EQ(berth_context_ranks(rig->context), 1);
    EXPECT_EQ(berth_data_owner(x.data), 0);
    ADD(rig, 1, BERTH_DEPS(berth_update(x.data)), BERTH_ON_RANK(0));
    EXPECT_OK(berth_data_gather(x.data, 0));
    EXPECT_OK(berth_data_gather(x.data, BERTH_EVERY_RANK));
    EXPECT_EQ(bytes_received(rig), 0);
    EXPECT_MEMORY(rig, x.memory, 2);

    berth_data *y;
    berth_data_desc desc = {.shape = BERTH_SHAPE(int, 1), .owner = 1};
    EXPECT_ERROR(berth_data_define(rig->context, &desc, &y), BERTH_ERROR_INVALID, "1");
    EXPECT_ERROR(berth_data_gather(x.data, 1), BERTH_ERROR_INVALID, "rank");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_ON_RANK(1)), BERTH_ERROR_INVALID, "rank");
    EXPECT_STATUS(berth_data_gather(NULL, 0), BERTH_ERROR_INVALID);
    EXPECT_EQ(berth_context_rank(NULL) + berth_context_ranks(NULL) + berth_data_owner(NULL), 0);
}
