/* Failures of tasks, which every rank hears of, and calls that every rank refuses. */
#include "tests/runtime/ranks/owned.h"

#include <berth/operations.h>
#include <berth/replay.h>
#include <berth/tiling.h>

RANKS_TEST(a_failed_task_fails_its_dependents_on_other_ranks, ON_TROUPES, 3)
{
    for (int late = 0; late < 2; late++) {
        berth_data *x = blank_on(rig, 1, "x");
        berth_data *y = blank_on(rig, 2, "y");
        berth_data *z = blank_on(rig, 2, "z");
        if (late)
            SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_write(x)));
        else
            SUBMIT_FAILURE(rig, BERTH_DEPS(berth_write(x)));
        ADD(rig, 1, BERTH_DEPS(berth_read(x), berth_write(y)));
        ADD(rig, 3, BERTH_DEPS(berth_write(z)));
        check_on(rig, 0, y, STALE_VALUE); /* must be skipped */

        const char *cause = late ? "status word 42" : "told to fail";
        berth_lease *lease;
        EXPECT_ERROR(berth_data_wait(y), BERTH_ERROR_TASK, "rank 1", cause);
        expect_one_message(rig);
        EXPECT_ERROR(berth_data_acquire(y, berth_place_host(), BERTH_READ, &lease),
                     BERTH_ERROR_TASK, cause);
        EXPECT_OK(berth_data_wait(z));
        EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "rank 1", cause);
        expect_one_message(rig);
        EXPECT_OK(berth_context_wait(rig->context));

        ADD(rig, 5, BERTH_DEPS(berth_write(x)), BERTH_ON_RANK(0));
        ADD(rig, 1, BERTH_DEPS(berth_read(x), berth_write(y)));
        EXPECT_VALUE(y, 6);
    }
}

RANKS_TEST(a_wait_gives_the_failure_of_the_lowest_rank, ON_TROUPES, 3)
{
    SUBMIT_FAILURE(rig, BERTH_ON_RANK(2));
    SUBMIT_LATE_FAILURE(rig, BERTH_ON_RANK(1));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "rank 1", "status word 42");
    expect_one_message(rig);
    SUBMIT_FAILURE(rig, BERTH_ON_RANK(2));
    EXPECT_ERROR(rig_stop(rig), BERTH_ERROR_TASK, "rank 2", "told to fail");
    expect_one_message(rig);
}

RANKS_TEST(a_failed_contributor_spoils_the_total_on_its_owner, ON_TROUPES, 3)
{
    berth_data *total = owned_by(rig, 0, "total", 0);
    EXPECT_OK(berth_data_reduce_by(total, BERTH_REDUCE_SUM, BERTH_UINT32));
    ADD(rig, 1, BERTH_DEPS(berth_reduce(total)), BERTH_ON_RANK(1));
    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_reduce(total)), BERTH_ON_RANK(2));
    EXPECT_ERROR(berth_data_unwrap(total), BERTH_ERROR_TASK, "rank 2", "told to fail");
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
}

RANKS_TEST(a_task_that_only_its_rank_can_refuse_fails_instead, ON_TROUPES, 3)
{
    berth_data *x = owned_by(rig, 1, "x", 1);
    berth_data *y = blank_on(rig, 2, "y");
    ADD(rig, 1, BERTH_DEPS(berth_read(owned_by(rig, 0, NULL, 1)), berth_update(x)),
        .on = berth_exec_device(9));
    ADD(rig, 1, BERTH_DEPS(berth_read(x), berth_write(y)));
    EXPECT_ERROR(berth_data_wait(y), BERTH_ERROR_NO_DEVICE, "rank 1", "9");
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_NO_DEVICE, "rank 1", "9");
    expect_one_message(rig);
    ADD(rig, 4, BERTH_DEPS(berth_write(x)));
    EXPECT_VALUE(x, 4);
}

/* Ranks need not agree on `kernel` or `on`, so the limit that those bring is the runner's alone. */
RANKS_TEST(a_limit_that_one_rank_meets_does_not_part_the_ranks, ON_TROUPES, 2)
{
    berth_data *x = owned_by(rig, 1, "x", 1);
    berth_dep deps[501];
    for (size_t index = 0; index < COUNT_OF(deps); index++)
        deps[index] = berth_read(x);
    const berth_kernel kernel = {.function = &kernel};
    for (int launcher = 0; launcher < 2; launcher++) {
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind,
                               .kernel = my_rank(rig) == launcher ? &kernel : NULL, .deps = deps,
                               .dep_count = COUNT_OF(deps)));
        if (launcher == berth_data_owner(x))
            EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_INVALID, "rank 1", "500");
        EXPECT_OK(berth_context_wait(rig->context));
    }
}

/* Only the owner knows that it wraps no memory. */
RANKS_TEST(a_read_of_what_was_never_written_fails_at_the_wait, ON_TROUPES, 2)
{
    check_on(rig, 0, blank_on(rig, 1, "void"), 0);
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_UNINITIALIZED, "void");
    expect_one_message(rig);
}

RANKS_TEST(a_datum_that_has_only_part_of_a_value_cannot_travel, ON_TROUPES, 2)
{
    berth_box half = {1, {0}, {WORDS / 2}};
    berth_data *x = blank_on(rig, 1, "halved");
    ADD(rig, 1, BERTH_DEPS(berth_within(berth_write(x), &half)));
    ADD(rig, 1, BERTH_DEPS(berth_within(berth_read(x), &half)), BERTH_ON_RANK(0));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_UNINITIALIZED, "halved");
}

RANKS_TEST(a_cancelled_task_spoils_its_output_for_other_ranks, ON_TROUPES, 2)
{
    berth_data *x = owned_by(rig, 0, "x", 1);
    berth_group *group = new_group(rig);
    struct gate gate = gate_shut(rig);
    ADD(rig, 1, BERTH_DEPS(berth_read(gate.token), berth_update(x)), .group = group);
    check_on(rig, 1, x, STALE_VALUE); /* must be skipped */
    if (my_rank(rig) == 0)
        EXPECT_OK(berth_group_cancel(group));
    gate_open(gate);
    EXPECT_STATUS(berth_data_wait(x), BERTH_ERROR_CANCELLED);
    expect_one_message(rig);
    berth_status status = rig_stop(rig);
    EXPECT(status == BERTH_OK || status == BERTH_ERROR_CANCELLED);
}

RANKS_TEST(bad_arguments_are_refused_on_every_rank_and_change_nothing, ON_TROUPES, 2)
{
    berth_data *x = owned_by(rig, 1, "x", 1);
    berth_data *y;
    for (int owner = -1; owner <= 2; owner += 3) {
        berth_data_desc desc = {.shape = BERTH_SHAPE(int, 1), .owner = owner};
        EXPECT_ERROR(berth_data_define(rig->context, &desc, &y), BERTH_ERROR_INVALID, "rank");
    }
    EXPECT_ERROR(berth_data_gather(x, 2), BERTH_ERROR_INVALID, "rank");
    EXPECT_ERROR(berth_data_gather(x, BERTH_NO_RANK), BERTH_ERROR_INVALID, "rank");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(x)), BERTH_ON_RANK(2)),
                 BERTH_ERROR_INVALID, "rank");
    EXPECT_STATUS(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(x), berth_read(NULL))),
                  BERTH_ERROR_INVALID);
    EXPECT_STATUS(SUBMIT_ADD(rig, 1, BERTH_DEPS({x, .mode = 5})), BERTH_ERROR_INVALID);
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_reduce(x))), BERTH_ERROR_INVALID, "reducer");
    EXPECT_VALUE(x, 1);
}

RANKS_TEST(what_cannot_span_ranks_is_unsupported, ON_TROUPES, 2)
{
    berth_context *context = rig->context;
    berth_data *x = owned_by(rig, 1, "x", 1);
    berth_tiling *tiling;
    berth_file *file;
    berth_recording *recording;
    berth_task *task;
    berth_tiling_desc halves = {.axis = {{.count = 2}}};
    EXPECT_ERROR(berth_data_split(x, &halves, &tiling), BERTH_ERROR_UNSUPPORTED, "ranks");
    EXPECT_ERROR(berth_file_open(context, "/dev/null", BERTH_FILE_READ, &file),
                 BERTH_ERROR_UNSUPPORTED, "ranks");
    EXPECT_ERROR(BERTH_BEGIN(context, &task, BERTH_DEPS(berth_update(x))), BERTH_ERROR_UNSUPPORTED,
                 "ranks");
    EXPECT_ERROR(berth_recording_begin(context, &recording), BERTH_ERROR_UNSUPPORTED, "ranks");
    EXPECT_VALUE(x, 1);
}

struct intrusion {
    berth_context *context;
    berth_data *data;
};

static berth_status intrude(berth_task *task)
{
    const struct intrusion *intrusion = berth_task_args(task);
    berth_data *made;
    EXPECT_STATUS(BERTH_SUBMIT(intrusion->context, .kind = &idle_kind), BERTH_ERROR_UNSUPPORTED);
    EXPECT_STATUS(berth_data_create_token(intrusion->context, &made), BERTH_ERROR_UNSUPPORTED);
    EXPECT_STATUS(berth_data_gather(intrusion->data, 0), BERTH_ERROR_UNSUPPORTED);
    EXPECT_STATUS(berth_data_discard(intrusion->data), BERTH_ERROR_UNSUPPORTED);
    EXPECT_STATUS(berth_data_reduce_by(intrusion->data, BERTH_REDUCE_SUM, BERTH_UINT32),
                  BERTH_ERROR_UNSUPPORTED);
    berth_data_destroy(intrusion->data);
    return BERTH_OK;
}

RANKS_TEST(a_body_cannot_make_the_calls_that_ranks_agree_on, ON_TROUPES, 2)
{
    static const berth_kind kind = {.name = "intruder", .cpu = intrude};
    struct intrusion intrusion = {rig->context, owned_by(rig, 1, "x", 1)};
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .on = berth_exec_host(),
                           BERTH_ARGS(intrusion), BERTH_ON_RANK(1)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).tasks_on_host, my_rank(rig));
    EXPECT_VALUE(intrusion.data, 1);
}

RANKS_TEST(a_lease_that_is_held_bars_waits_and_acquiring_after_a_task, ON_TROUPES, 2)
{
    berth_data *x = owned_by(rig, 0, "x", 1);
    berth_data *y = owned_by(rig, 1, "y", 2);
    berth_lease *first = acquire(x, BERTH_UPDATE);
    EXPECT_VALUE(y, 2);
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_DEADLOCK, "lease");
    EXPECT_ERROR(berth_data_wait(y), BERTH_ERROR_DEADLOCK, "lease");
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEADLOCK);

    berth_lease *second;
    ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_update(y)));
    EXPECT_ERROR(berth_data_acquire(y, berth_place_host(), BERTH_READ, &second),
                 BERTH_ERROR_DEADLOCK, "lease");
    EXPECT_OK(berth_lease_release(first));
    EXPECT_VALUE(y, 3);
}
