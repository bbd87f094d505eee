/* A wait that the thread's interrupter gives up leaves everything usable. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <pthread.h>

static bool give_up(void)
{
    return true;
}

#define EXPECT_INTERRUPTED(call)                      \
    do {                                              \
        berth_thread_set_interrupter(give_up);        \
        EXPECT_STATUS(call, BERTH_ERROR_INTERRUPTED); \
        berth_thread_set_interrupter(NULL);           \
    } while (0)

struct keeper {
    struct rig *rig;
    struct gate gate;
};

static void *shut(void *argument)
{
    struct keeper *keeper = argument;
    keeper->gate = gate_shut(keeper->rig);
    return NULL;
}

/* Behind this thread's own lease, a wait would be a deadlock. */
static struct gate gate_shut_by_another(struct rig *rig)
{
    struct keeper keeper = {.rig = rig};
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, shut, &keeper) == 0);
    pthread_join(thread, NULL);
    return keeper.gate;
}

TEST(every_wait_on_a_context_can_be_given_up, ON_ALL)
{
    RIG_START(rig, .window = 1);
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    berth_group *group = new_group(rig);
    struct gate gate = gate_shut_by_another(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x), berth_read(gate.token)), .group = group);

    berth_lease *lease;
    berth_task *task;
    EXPECT_INTERRUPTED(berth_context_wait(rig->context));
    EXPECT_INTERRUPTED(berth_group_wait(group));
    EXPECT_INTERRUPTED(berth_data_wait(x));
    EXPECT_INTERRUPTED(berth_data_acquire(x, berth_place_host(), BERTH_WRITE, &lease));
    EXPECT_INTERRUPTED(BERTH_BEGIN(rig->context, &task, BERTH_DEPS(berth_write(x))));
    EXPECT_INTERRUPTED(SUBMIT_ADD(rig, 1000, BERTH_DEPS(berth_update(x))));
    if (rig->devices)
        EXPECT_INTERRUPTED(berth_context_fence(rig->context, caller_stream(rig, 0)));
    gate_open(gate);
    EXPECT_VALUE(x, 2);
    EXPECT_EQ(rig_counters(rig).tasks_submitted, 1);
}

TEST(an_interrupted_unwrap_still_writes_the_datum_home, ON_ALL)
{
    struct array x = wrap_array(rig, MEMORY_PINNED, 1);
    struct gate gate = gate_shut_by_another(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x.data), berth_read(gate.token)));
    EXPECT_INTERRUPTED(berth_data_unwrap(x.data));
    gate_open(gate);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_MEMORY(rig, x.memory, 2);
}

/* The task follows nothing: it is ready, and waits for the room that another thread's holds. */
static void *hold_the_room(void *argument)
{
    struct keeper *keeper = argument;
    EXPECT_OK(berth_data_acquire(new_array(keeper->rig, "hog"), berth_place_device(0), BERTH_WRITE,
                                 &keeper->gate.lease));
    return NULL;
}

TEST(an_open_task_that_is_given_up_while_ready_passes_its_turn, ON_GPUS)
{
    RIG_START(rig, .device_budget = BYTES);
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    struct keeper keeper = {.rig = rig};
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, hold_the_room, &keeper) == 0);
    pthread_join(thread, NULL);

    berth_task *task;
    EXPECT_INTERRUPTED(
        BERTH_BEGIN(rig->context, &task, .on = berth_exec_device(0), BERTH_DEPS(berth_write(x))));
    ADD(rig, 1, BERTH_DEPS(berth_update(x)), .on = berth_exec_device(0));
    gate_open(keeper.gate);
    EXPECT_VALUE(x, 2);
}

TEST(a_loop_that_the_caller_runs_can_be_given_up, ON_NONE)
{
    berth_recording *nothing;
    EXPECT_OK(berth_recording_begin(rig->context, &nothing));
    EXPECT_OK(berth_recording_end(nothing));
    EXPECT_INTERRUPTED(berth_recording_repeat(nothing, UINT64_MAX));
}

static _Thread_local struct gate gate_to_open;

static bool open_and_go_on(void)
{
    if (gate_to_open.lease) {
        EXPECT_STATUS(berth_data_wait(gate_to_open.token), BERTH_ERROR_DEADLOCK);
        gate_open(gate_to_open);
        gate_to_open.lease = NULL;
    }
    return false;
}

TEST(an_interrupter_is_a_callback_and_may_let_the_wait_go_on, ON_ALL)
{
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 1).data;
    gate_to_open = gate_shut_by_another(rig);
    ADD(rig, 1, BERTH_DEPS(berth_update(x), berth_read(gate_to_open.token)));
    EXPECT(berth_thread_set_interrupter(open_and_go_on) == NULL);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT(berth_thread_set_interrupter(NULL) == open_and_go_on);
    EXPECT_VALUE(x, 2);
}

static unsigned times_asked;

static bool count_and_give_up(void)
{
    times_asked++;
    return true;
}

TEST(destroying_a_context_does_not_ask_the_interrupter, ON_NONE)
{
    ADD(rig, 1, BERTH_DEPS(berth_write(new_array(rig, "x"))), .cost.seconds = 5 * SLOW);
    berth_thread_set_interrupter(count_and_give_up);
    EXPECT_OK(rig_stop(rig));
    EXPECT(berth_thread_set_interrupter(NULL) == count_and_give_up);
    EXPECT_EQ(times_asked, 0);
}
