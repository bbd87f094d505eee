/* How a task's failure spreads, is reported and is recovered from. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <string.h>

static const berth_kind stage_b = JOB_KIND("stage B", .status_word = BERTH_ON);
static const berth_kind stage_z = JOB_KIND("stage Z", .status_word = BERTH_ON);

/* A -> B -> C, of which B fails, and D beside them. */
static void expect_failure_contained(struct rig *rig, berth_exec on, struct job failure,
                                     const char *reason)
{
    berth_data *a = new_array(rig, "a");
    berth_data *b = new_array(rig, "b");
    struct array c = wrap_array(rig, MEMORY_PAGEABLE, 99);
    struct array d = wrap_array(rig, MEMORY_PAGEABLE, 0);
    berth_counters before = rig_counters(rig);
    ADD(rig, 1, BERTH_DEPS(berth_write(a)));
    EXPECT_OK(submit_job(
        rig, failure,
        BERTH_TASK(.kind = &stage_b, .on = on, BERTH_DEPS(berth_read(a), berth_write(b)))));
    ADD(rig, 1, BERTH_DEPS(berth_read(b), berth_write(c.data)), .on = berth_exec_host());
    ADD(rig, 4, BERTH_DEPS(berth_read(a), berth_write(d.data)));

    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "stage B", reason);
    EXPECT_MEMORY(rig, c.memory, 99);
    EXPECT_MEMORY(rig, d.memory, 5);
    EXPECT_EQ(rig_counters(rig).tasks_failed - before.tasks_failed, 1);
    EXPECT_EQ(rig_counters(rig).tasks_skipped - before.tasks_skipped, 1);

    ADD(rig, 20, BERTH_DEPS(berth_write(b)));
    ADD(rig, 1, BERTH_DEPS(berth_read(b), berth_write(c.data)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, c.memory, 21);
}

TEST(a_failure_skips_its_dependants_alone_and_rewriting_recovers, ON_ALL)
{
    const berth_exec places[] = {berth_exec_auto(), berth_exec_host()};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        expect_failure_contained(rig, places[i], (struct job){.outcome = BERTH_ERROR_TASK},
                                 "told to fail");
        expect_failure_contained(rig, places[i], (struct job){.word = -3}, "status word -3");
    }
}

TEST(the_status_of_a_body_is_passed_on_unchanged, ON_ALL)
{
    struct job job = {.outcome = BERTH_ERROR_OUT_OF_MEMORY};
    EXPECT_OK(submit_job(rig, job, BERTH_TASK(.kind = &stage_b)));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_OUT_OF_MEMORY, "stage B");
}

TEST(a_wait_reports_the_first_failure_in_submission_order, ON_ALL)
{
    SUBMIT_LATE_FAILURE(rig, .kind = &stage_b, .cost.seconds = SLOW);
    SUBMIT_FAILURE(rig, .kind = &stage_z, .on = berth_exec_host());
    EXPECT_ERROR(rig_stop(rig), BERTH_ERROR_TASK, "stage B");
}

TEST(a_failure_is_reported_by_one_wait_on_the_context, ON_ALL)
{
    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_write(wrap_array(rig, MEMORY_PINNED, 0).data)));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    EXPECT_OK(berth_context_wait(rig->context));
}

TEST(a_status_word_spoils_readers_that_were_already_issued, ON_GPUS)
{
    berth_data *first = new_array(rig, "first");
    berth_data *middle = new_array(rig, "middle");
    struct array last = wrap_array(rig, MEMORY_PAGEABLE, 99);
    SUBMIT_LATE_FAILURE(rig, .kind = &stage_b, BERTH_DEPS(berth_write(first)),
                        .cost.seconds = SLOW);
    ADD(rig, 1, BERTH_DEPS(berth_read(first), berth_write(middle)));
    ADD(rig, 1, BERTH_DEPS(berth_read(middle), berth_write(last.data)));
    berth_data_destroy(first);
    berth_data_destroy(middle);

    EXPECT_ERROR(berth_data_wait(last.data), BERTH_ERROR_TASK, "stage B");
    const char *ending = strstr(berth_last_error(), "status word 42");
    EXPECT(ending && strcmp(ending, "status word 42") == 0);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_TASK);
    EXPECT_MEMORY(rig, last.memory, 99);
}

/* Both tasks finish while the caller is away, so either may be the first to be noticed. */
static void expect_spoiled_in_hindsight(struct rig *rig, int writer, int reader)
{
    berth_stream stream = caller_stream(rig, 0);
    berth_data *input = new_array(rig, "input");
    berth_data *output = new_array(rig, "output");
    SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_at(berth_write(input), berth_place_host())),
                        .on = berth_exec_device(writer), .cost.seconds = SLOW);
    ADD(rig, 1, BERTH_DEPS(berth_read(input), berth_write(output)),
        .on = berth_exec_device(reader));
    EXPECT_OK(berth_context_fence(rig->context, stream));
    caller_synchronize(rig, stream);
    EXPECT_STATUS(berth_data_wait(output), BERTH_ERROR_TASK);
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
}

TEST(a_status_word_spoils_a_reader_that_finished_on_another_device, ON_PEERS | ON_NO_PEERS)
{
    for (int device = 1; device < rig->devices; device++) {
        expect_spoiled_in_hindsight(rig, 0, device);
        expect_spoiled_in_hindsight(rig, device, 0);
    }
}

TEST(a_failure_found_late_leaves_alone_what_overwrote_its_output, ON_GPUS)
{
    berth_data *x = new_array(rig, "x");
    berth_data *y = new_array(rig, "y");
    SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_write(x)), .cost.seconds = SLOW);
    EXPECT_OK(berth_context_fence(rig->context, caller_stream(rig, 0)));
    ADD(rig, 5, BERTH_DEPS(berth_write(x)), .on = berth_exec_host());
    ADD(rig, 1, BERTH_DEPS(berth_read(x), berth_write(y)), .cost.seconds = 2 * SLOW);
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    EXPECT_VALUE(y, 6);
}

TEST(status_words_start_at_zero_even_after_failures, ON_ALL)
{
    for (int round = 0; round < 3; round++) {
        berth_group *failing = new_group(rig);
        for (int i = 0; i < 50; i++)
            SUBMIT_LATE_FAILURE(rig, .group = failing);
        EXPECT_STATUS(berth_group_wait(failing), BERTH_ERROR_TASK);

        berth_group *sound = new_group(rig);
        for (int i = 0; i < 100; i++)
            ADD(rig, 0, .kind = &job_kind_with_word, .group = sound);
        EXPECT_OK(berth_group_wait(sound));
    }
    EXPECT_EQ(rig_counters(rig).tasks_failed, 150);
}

TEST(spoiled_data_gives_its_cause_to_whoever_asks_for_it, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    SUBMIT_FAILURE(rig, .kind = &stage_b, BERTH_DEPS(berth_update(x.data)));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);

    berth_lease *lease;
    berth_task *task;
    EXPECT_ERROR(berth_data_wait(x.data), BERTH_ERROR_TASK, "stage B");
    EXPECT_ERROR(berth_data_acquire(x.data, berth_place_host(), BERTH_READ, &lease),
                 BERTH_ERROR_TASK, "stage B");
    EXPECT_ERROR(BERTH_BEGIN(rig->context, &task, BERTH_DEPS(berth_read(x.data))), BERTH_ERROR_TASK,
                 "stage B");
    EXPECT_EQ(rig_counters(rig).tasks_skipped, 1);
    EXPECT_OK(berth_data_prefetch(x.data, berth_place_managed()));
    EXPECT_ERROR(berth_data_unwrap(x.data), BERTH_ERROR_TASK, "stage B");
    rig_stop(rig);
}

TEST(spoiled_data_is_not_written_home, ON_GPUS)
{
    struct array early = wrap_array(rig, MEMORY_PINNED, 7);
    struct array late = wrap_array(rig, MEMORY_PINNED, 7);
    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_write(early.data)));
    SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_write(late.data)), .cost.seconds = SLOW);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_TASK);
    EXPECT_MEMORY(rig, early.memory, 7);
    EXPECT_MEMORY(rig, late.memory, 7);
}

TEST(a_token_carries_a_failure, ON_ALL)
{
    berth_data *token = new_token(rig);
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    SUBMIT_FAILURE(rig, .kind = &stage_b, BERTH_DEPS(berth_write(token)));
    ADD(rig, 1, BERTH_DEPS(berth_read(token), berth_update(x.data)));
    EXPECT_ERROR(berth_data_wait(x.data), BERTH_ERROR_TASK, "stage B");
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_TASK);
    EXPECT_MEMORY(rig, x.memory, 1);
}

TEST(a_failure_spoils_only_the_box_that_was_written, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    berth_box low = {1, {0}, {WORDS / 2}};
    berth_box high = {1, {WORDS / 2}, {WORDS / 2}};
    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_within(berth_update(x.data), &low)));
    ADD(rig, 1, BERTH_DEPS(berth_within(berth_update(x.data), &high)));
    EXPECT_STATUS(berth_data_wait(x.data), BERTH_ERROR_TASK);
    ADD(rig, 2, BERTH_DEPS(berth_within(berth_write(x.data), &low)));
    EXPECT_VALUE(x.data, 2);
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_TASK);
}

TEST(an_open_task_fails_by_its_outcome, ON_ALL)
{
    berth_data *x = new_array(rig, "x");
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .kind = &stage_b, BERTH_DEPS(berth_write(x))));
    berth_task_end(task, berth_task_fail(task, "row %d is singular", 12));
    EXPECT_ERROR(berth_data_wait(x), BERTH_ERROR_TASK, "stage B", "row 12 is singular");
    EXPECT_ERROR(rig_stop(rig), BERTH_ERROR_TASK, "row 12 is singular");
}

TEST(an_open_tasks_failure_ranks_by_when_it_began, ON_GPUS)
{
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .kind = &stage_b, .on = berth_exec_device(0)));
    SUBMIT_FAILURE(rig, .kind = &stage_z, .on = berth_exec_host());
    struct work work = {.job.word = 42, .status_word = berth_task_status_word(task)};
    caller_launch(rig, berth_task_stream(task), &work);
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    EXPECT_ERROR(rig_stop(rig), BERTH_ERROR_TASK, "stage B", "42");
}

TEST(a_discard_clears_a_failure, ON_ALL)
{
    berth_data *x = new_array(rig, "x");
    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_write(x)));
    EXPECT_OK(berth_data_discard(x));
    EXPECT_OK(berth_data_wait(x));
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_TASK);
}

static void expect_unreadable(struct rig *rig, berth_data *data, const char *name)
{
    const berth_place places[] = {berth_place_affine(), berth_place_host(), berth_place_managed(),
                                  berth_place_auto(), berth_place_device(0)};
    for (size_t i = 0; i < (rig->devices > 0 ? COUNT_OF(places) : 3); i++) {
        berth_lease *lease;
        berth_task *task;
        berth_dep read = berth_at(berth_read(data), places[i]);
        berth_dep update = berth_at(berth_update(data), places[i]);
        EXPECT_ERROR(SUBMIT_ADD(rig, 0, BERTH_DEPS(read)), BERTH_ERROR_UNINITIALIZED, name);
        EXPECT_ERROR(BERTH_BEGIN(rig->context, &task, BERTH_DEPS(update)),
                     BERTH_ERROR_UNINITIALIZED, name);
        if (places[i].kind != BERTH_PLACE_AUTO)
            EXPECT_ERROR(berth_data_acquire(data, places[i], BERTH_READ, &lease),
                         BERTH_ERROR_UNINITIALIZED, "acquiring datum", name);
    }
}

TEST(data_never_written_or_discarded_is_unreadable_at_every_place, ON_ALL)
{
    struct memory memory = filled_memory(rig, MEMORY_PINNED, WORDS, 1);
    berth_data *wrapped = WRAP_MEMORY(rig, memory, .name = "wrapped").data;
    berth_data *fresh = new_array(rig, "fresh");
    expect_unreadable(rig, fresh, "fresh");

    ADD(rig, 1, BERTH_DEPS(berth_read(wrapped), berth_write(fresh)));
    EXPECT_OK(berth_data_discard(wrapped));
    EXPECT_OK(berth_data_discard(fresh));
    expect_unreadable(rig, wrapped, "wrapped");
    expect_unreadable(rig, fresh, "fresh");

    ADD(rig, 3, BERTH_DEPS(berth_write(wrapped)));
    EXPECT_VALUE(wrapped, 3);
}

TEST(reading_a_box_never_written_fails_the_task, ON_ALL)
{
    berth_data *x = new_array(rig, "half done");
    berth_box written = {1, {0}, {WORDS / 2}};
    berth_box one_too_far = {1, {1}, {WORDS / 2}};
    ADD(rig, 1, BERTH_DEPS(berth_within(berth_write(x), &written)));
    ADD(rig, 0, BERTH_DEPS(berth_within(berth_read(x), &written)));
    EXPECT_OK(berth_context_wait(rig->context));
    ADD(rig, 0, BERTH_DEPS(berth_within(berth_read(x), &one_too_far)));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_UNINITIALIZED, "half done");
}

TEST(a_refused_task_changes_nothing, ON_ALL)
{
    berth_data *fresh = new_array(rig, "fresh");
    berth_data *unwritten = new_array(rig, "unwritten");
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    EXPECT_STATUS(
        SUBMIT_ADD(rig, 1,
                   BERTH_DEPS(berth_write(fresh), berth_update(x.data), berth_read(unwritten))),
        BERTH_ERROR_UNINITIALIZED);
    EXPECT_STATUS(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_read(fresh))), BERTH_ERROR_UNINITIALIZED);
    EXPECT_VALUE(x.data, 1);
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 0);
}
