/* A call that would wait for its own thread is an error, and leaves everything usable. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    WINDOW = 4
};

/* The calling thread is holding up an update of `x` in `group`. */
static void expect_every_wait_refused(struct rig *rig, berth_data *x, berth_group *group)
{
    berth_lease *lease;
    berth_task *task;
    void *address;
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_group_wait(group), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_data_wait(x), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_data_unwrap(x), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_data_keep(x, berth_place_managed(), &address), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_data_acquire(x, berth_place_host(), BERTH_WRITE, &lease),
                  BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(BERTH_BEGIN(rig->context, &task, BERTH_DEPS(berth_write(x))),
                  BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_context_destroy(rig->context), BERTH_ERROR_DEADLOCK);
}

static void expect_every_handover_refused(struct rig *rig, berth_data *x, berth_stream stream)
{
    berth_lease *lease;
    EXPECT_STATUS(berth_context_fence(rig->context, stream), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_data_acquire_on(x, berth_place_affine(), BERTH_UPDATE, stream, &lease),
                  BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(
        SUBMIT_ADD(rig, 1000, BERTH_DEPS(berth_update(x)), .on = berth_exec_stream(stream)),
        BERTH_ERROR_DEADLOCK);
}

/* Queues an update of a new array behind `held`, and tries every way of waiting for it. */
static berth_data *expect_stuck_behind(struct rig *rig, berth_data *held)
{
    berth_data *between = new_array(rig, "between");
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    berth_group *group = new_group(rig);
    ADD(rig, 1, BERTH_DEPS(berth_read(held), berth_write(between)));
    ADD(rig, 1, BERTH_DEPS(berth_read(between), berth_update(x)), .group = group);
    expect_every_wait_refused(rig, x, group);
    if (rig->devices > 0)
        expect_every_handover_refused(rig, x, caller_stream(rig, 0));
    return x;
}

TEST(waiting_behind_ones_own_lease_is_refused, ON_ALL)
{
    struct gate gate = gate_shut(rig);
    berth_data *x = expect_stuck_behind(rig, gate.token);
    gate_open(gate);
    EXPECT_VALUE(x, 3);
}

TEST(waiting_behind_ones_own_open_task_is_refused, ON_ALL)
{
    berth_data *token = new_token(rig);
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, BERTH_DEPS(berth_write(token))));
    berth_data *x = expect_stuck_behind(rig, token);
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    EXPECT_VALUE(x, 3);
}

TEST(a_lease_that_conflicts_with_ones_own_is_refused_by_name, ON_ALL)
{
    berth_data *x = new_array(rig, "ledger");
    ADD(rig, 1, BERTH_DEPS(berth_write(x)));
    berth_lease *reading = acquire(x, BERTH_READ);
    berth_lease *writing = NULL;
    EXPECT_ERROR(berth_data_acquire(x, berth_place_host(), BERTH_UPDATE, &writing),
                 BERTH_ERROR_DEADLOCK, "ledger");
    EXPECT(!writing);
    EXPECT_STATUS(berth_data_unwrap(x), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(reading));
    EXPECT_VALUE(x, 1);
}

struct latecomer {
    struct rig *rig;
    berth_data *from, *to;
    bool *submitted;
};

static berth_status submit_a_copy(berth_task *task)
{
    const struct latecomer *copy = berth_task_args(task);
    ADD(copy->rig, 0, BERTH_DEPS(berth_read(copy->from), berth_write(copy->to)));
    *copy->submitted = true;
    return BERTH_OK;
}

/* Under seed 0 the body runs during the acquire, so the copy is queued behind the lease. */
TEST(a_refused_lease_lets_no_task_overtake_the_writer_before_it, ON_STEPPED)
{
    static const berth_kind kind = {.name = "submitter", .cpu = submit_a_copy};
    rig_reset(rig, 0);
    RIG_START(rig, 0);
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    bool submitted = false;
    struct latecomer copy = {rig, x, new_array(rig, "copy"), &submitted};
    struct gate gate = gate_shut(rig);
    ADD(rig, 1, BERTH_DEPS(berth_read(gate.token), berth_update(x)));
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .on = berth_exec_host(), BERTH_ARGS(copy)));
    berth_lease *lease;
    EXPECT(!submitted);
    EXPECT_STATUS(berth_data_acquire(x, berth_place_host(), BERTH_UPDATE, &lease),
                  BERTH_ERROR_DEADLOCK);
    EXPECT(submitted);
    EXPECT_STATUS(berth_data_wait(copy.to), BERTH_ERROR_DEADLOCK);
    gate_open(gate);
    EXPECT_VALUE(copy.to, 2);
}

TEST(a_lease_or_open_task_that_nothing_needs_holds_up_only_destruction, ON_ALL)
{
    berth_lease *lease = acquire(wrap_array(rig, MEMORY_PAGEABLE, 0).data, BERTH_UPDATE);
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, BERTH_DEPS(berth_write(new_array(rig, "open")))));
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    for (int i = 0; i < 20; i++)
        ADD(rig, 1, BERTH_DEPS(berth_update(x.data)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, x.memory, 21);

    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_STATUS(rig_stop(rig), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_task_end(task, BERTH_OK));
}

TEST(a_window_that_is_full_behind_ones_own_lease_is_refused, ON_ALL)
{
    RIG_START(rig, .window = WINDOW);
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 0);
    berth_lease *lease = acquire(x.data, BERTH_UPDATE);
    uint32_t accepted = 0;
    berth_status status;
    while ((status = SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(x.data)))) == BERTH_OK)
        EXPECT(++accepted <= WINDOW);
    EXPECT_STATUS(status, BERTH_ERROR_DEADLOCK);
    EXPECT_AT_LEAST(accepted, WINDOW - 1);
    EXPECT_STATUS(berth_data_discard(x.data), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_data_prefetch(x.data, berth_place_managed()), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(BERTH_TRY_SUBMIT(rig->context, .kind = &idle_kind), BERTH_NOT_READY);

    EXPECT_OK(berth_lease_release(lease));
    EXPECT_VALUE(x.data, accepted);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_OK(BERTH_TRY_SUBMIT(rig->context, .kind = &idle_kind));
}

TEST(a_full_window_that_can_drain_is_no_deadlock, ON_ALL)
{
    RIG_START(rig, .window = WINDOW);
    struct gate gate = gate_shut(rig);
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 0);
    ADD(rig, 0, BERTH_DEPS(berth_read(gate.token)));
    for (int i = 0; i < 5 * WINDOW; i++)
        ADD(rig, 1, BERTH_DEPS(berth_update(x.data)), .cost.seconds = 1e-3);
    EXPECT_VALUE(x.data, 5 * WINDOW);
    gate_open(gate);
}

TEST(a_task_that_needs_the_memory_of_ones_own_lease_does_not_hang_a_wait, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES);
    berth_data *x = new_array(rig, "x");
    berth_lease *lease;
    EXPECT_OK(
        berth_data_acquire(new_array(rig, "lent"), berth_place_device(0), BERTH_WRITE, &lease));
    ADD(rig, 2, BERTH_DEPS(berth_write(x)), .on = berth_exec_device(0));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_DEADLOCK);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_VALUE(x, 2);
}

struct intruder {
    struct rig *rig;
    berth_data *data;
    berth_group *group;
    int *attempts;
};

static void try_to_block(void *argument)
{
    const struct intruder *intruder = argument;
    expect_every_wait_refused(intruder->rig, intruder->data, intruder->group);
    EXPECT_STATUS(berth_context_trim(intruder->rig->context), BERTH_ERROR_DEADLOCK);
    EXPECT_STATUS(berth_group_wait_for(intruder->group, 1), BERTH_ERROR_DEADLOCK);
    ++*intruder->attempts;
}

static berth_status block_in_a_body(berth_task *task)
{
    struct intruder intruder = *(const struct intruder *)berth_task_args(task);
    try_to_block(&intruder);
    return BERTH_OK;
}

TEST(a_blocking_call_from_a_body_is_refused, ON_ALL)
{
    static const berth_kind kind = {
        .name = "blocker", .cuda = block_in_a_body, .cpu = block_in_a_body};
    int attempts = 0;
    struct intruder intruder = {rig, wrap_array(rig, MEMORY_PAGEABLE, 1).data, new_group(rig),
                                &attempts};
    const berth_exec places[] = {berth_exec_host(), berth_exec_auto()};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .on = places[i], BERTH_ARGS(intruder)));
        EXPECT_OK(berth_context_wait(rig->context));
    }
    EXPECT_EQ(attempts, 2);
    EXPECT_VALUE(intruder.data, 1);
}

TEST(a_blocking_call_from_a_release_callback_is_refused, ON_ALL)
{
    int attempts = 0;
    struct intruder intruder = {rig, wrap_array(rig, MEMORY_PAGEABLE, 1).data, new_group(rig),
                                &attempts};
    struct memory memory = filled_memory(rig, MEMORY_PAGEABLE, WORDS, 0);
    berth_data *x = WRAP_MEMORY(rig, memory, .release = try_to_block, .user = &intruder).data;
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    EXPECT_OK(berth_data_unwrap(x));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(attempts, 1);
}

static berth_status fill_the_window(berth_task *task)
{
    const struct intruder *intruder = berth_task_args(task);
    berth_status status;
    while ((status = BERTH_SUBMIT(intruder->rig->context, .kind = &idle_kind,
                                  BERTH_DEPS(berth_read(intruder->data)))) == BERTH_OK)
        EXPECT(++*intruder->attempts <= WINDOW);
    EXPECT_ERROR(status, BERTH_ERROR_DEADLOCK, "window");
    return BERTH_OK;
}

TEST(a_body_that_finds_the_window_full_is_refused, ON_ALL)
{
    static const berth_kind kind = {.name = "filler", .cpu = fill_the_window};
    RIG_START(rig, .window = WINDOW);
    int accepted = 0;
    struct intruder intruder = {rig, new_token(rig), .attempts = &accepted};
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, BERTH_ARGS(intruder),
                           BERTH_DEPS(berth_write(intruder.data))));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(accepted, WINDOW - 1);
}

static bool all_calls_are_refused(struct rig *rig, berth_data *x)
{
    const berth_status statuses[] = {BERTH_SUBMIT(rig->context, .kind = &idle_kind),
                                     berth_data_wait(x), berth_context_wait(rig->context),
                                     berth_context_destroy(rig->context)};
    bool refused = true;
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        refused = refused && statuses[i] == BERTH_ERROR_DEADLOCK;
    return refused;
}

/* An exit handler that destroys the context runs in the child too. */
TEST(the_child_of_a_fork_is_refused_its_parents_context, ON_NONE | ON_H100X1_THREADED)
{
    enum {
        SECONDS_TO_HANG = 20
    };
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    ADD(rig, 1, BERTH_DEPS(berth_update(x)));
    pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_TO_HANG);
        _exit(!all_calls_are_refused(rig, x));
    }
    int status = -1;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    EXPECT_EQ(status, 0);
    EXPECT_VALUE(x, 2);
}
