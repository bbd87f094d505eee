/* The caller's own streams, threads and callbacks, on a context that spans ranks. */
#include "tests/runtime/ranks/owned.h"

#include <berth/interrupter.h>
#include <sched.h>
#include <stdatomic.h>

#define ON_GPU_TROUPES (ON_H100X1 | ON_H100X1_THREADED)

RANKS_TEST(a_task_on_a_callers_stream_gets_its_inputs_from_other_ranks, ON_GPU_TROUPES, 2)
{
    berth_exec own = berth_exec_stream(caller_stream(rig, 0));
    berth_data *x = bulky_on(rig, 0, "x", 1);
    for (int i = 0; i < 6; i++)
        ADD(rig, 1, BERTH_DEPS(berth_update(x)), .on = own, BERTH_ON_RANK(i % 2));
    EXPECT_VALUE(x, 7);

    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_update(x)));
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), .on = own, BERTH_ON_RANK(1));
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "rank 0", "told to fail");
}

RANKS_TEST(a_lease_on_a_stream_lends_on_every_rank, ON_GPU_TROUPES, 3)
{
    berth_stream stream = caller_stream(rig, 0);
    berth_data *x = owned_by(rig, 1, "x", 5);
    struct memory seen = filled_memory(rig, MEMORY_DEVICE, WORDS, 0);
    berth_lease *lease;
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), BERTH_ON_RANK(2));
    EXPECT_OK(berth_data_acquire_on(x, berth_place_affine(), BERTH_UPDATE, stream, &lease));
    struct work copy = work_to_copy(berth_lease_data(lease), seen.words, SLOW);
    struct work add = work_to_add(berth_lease_data(lease), 10 * (uint32_t)my_rank(rig), 0);
    caller_launch(rig, stream, &copy);
    caller_launch(rig, stream, &add);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_VALUE(x, 16);
    caller_synchronize(rig, stream);
    EXPECT_MEMORY(rig, seen, 6);
}

RANKS_TEST(one_rank_may_fence_alone, ON_GPU_TROUPES, 2)
{
    struct array x = wrapped_on_all(rig, 1, MEMORY_DEVICE, 1);
    ADD(rig, 1, BERTH_DEPS(berth_update(x.data)), BERTH_ON_RANK(0));
    if (my_rank(rig) == 1) {
        berth_stream stream = caller_stream(rig, 0);
        EXPECT_OK(berth_context_fence(rig->context, stream));
        caller_synchronize(rig, stream);
        EXPECT_MEMORY(rig, x.memory, 2);
    }
}

RANKS_TEST(a_try_that_finds_the_window_full_does_not_count, ON_NONE | ON_H100X1_THREADED, 2)
{
    RIG_START(rig, .window = my_rank(rig) == 0 ? 1 : 64);
    berth_data *x = owned_by(rig, 0, "x", 0);
    uint64_t refusals = 0;
    for (int i = 0; i < 10; i++) {
        struct job job = {.operand = 1};
        berth_dep dep = berth_update(x);
        berth_task_desc desc =
            describe_job(rig, &job,
                         BERTH_TASK(.on = berth_exec_host(), .deps = &dep, .dep_count = 1,
                                    .cost.seconds = i == 0 ? SLOW : 0, BERTH_ON_RANK(i % 2)));
        berth_status status;
        for (; (status = berth_task_try_submit(rig->context, &desc)) == BERTH_NOT_READY; refusals++)
            sched_yield();
        EXPECT_OK(status);
    }
    EXPECT_VALUE(x, 10);
    EXPECT_EQ(refusals > 0, my_rank(rig) == 0);
}

/* Only other ranks' tasks link those of rank 0 to its lease, so it cannot see that they are stuck.
 */
RANKS_TEST(a_full_window_does_not_hang_a_rank_that_holds_a_lease, ON_TROUPES, 3)
{
    RIG_START(rig, .window = 4);
    berth_data *x = owned_by(rig, 0, "x", 1);
    berth_data *y = owned_by(rig, 1, "y", 0);
    berth_lease *lease = acquire(x, BERTH_UPDATE);
    ADD(rig, 0, BERTH_DEPS(berth_read(x), berth_update(y)));
    for (int i = 0; i < 30; i++)
        ADD(rig, 1, BERTH_DEPS(berth_update(y)), BERTH_ON_RANK(i % 3));
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_VALUE(y, 31);
}

static bool give_up(void)
{
    return true;
}

RANKS_TEST(waiting_and_acquiring_heed_no_interrupter, ON_NONE, 2)
{
    berth_data *x = owned_by(rig, 1, "x", 1);
    berth_interrupter *former = berth_thread_set_interrupter(give_up);
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), .cost.seconds = 3 * SLOW);
    EXPECT_OK(berth_context_wait(rig->context));
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), .cost.seconds = 3 * SLOW);
    EXPECT_VALUE(x, 3);
    EXPECT(berth_thread_set_interrupter(former) == give_up);
}

struct heir {
    berth_data *other;
    atomic_int releases;
};

static void destroy_the_other(void *user)
{
    struct heir *heir = user;
    berth_data_destroy(heir->other);
    heir->releases++;
}

RANKS_TEST(a_release_callback_runs_on_every_rank_and_may_destroy_a_datum, ON_TROUPES, 2)
{
    struct heir heir = {.other = owned_by(rig, 0, "other", 1)};
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS, 1);
    berth_data *x = WRAP_MEMORY(rig, memory, .release = destroy_the_other, .user = &heir).data;
    ADD(rig, 0, BERTH_DEPS(berth_read(heir.other), berth_update(x)), BERTH_ON_RANK(1));
    berth_data_destroy(x);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(heir.releases, 1);
    if (my_rank(rig) == 0)
        EXPECT_MEMORY(rig, memory, 2);
}
