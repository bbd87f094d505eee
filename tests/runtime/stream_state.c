/* State that is made once per stream or worker, as a library's handles are. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    STREAMS = 4,
    WORKERS = 3,
    TASKS_PER_THREAD = 32
};

struct handle {
    berth_stream stream;
    int device;
    atomic_bool in_use;
};

static struct rig *current;
static atomic_int created, destroyed;

static berth_status create_handle(berth_task *task, void *user, void **state)
{
    struct handle *handle = calloc(1, sizeof *handle);
    EXPECT(handle);
    handle->stream = berth_task_stream(task);
    handle->device = berth_task_device(task);
    ++*(atomic_int *)user;
    *state = handle;
    return BERTH_OK;
}

static void destroy_handle(void *state)
{
    struct handle *handle = state;
    if (handle->stream) {
        CUdevice device;
        EXPECT_CU(current, CtxGetDevice, &device);
        EXPECT(device == handle->device);
        EXPECT_CU(current, StreamSynchronize, handle->stream);
    }
    destroyed++;
    free(handle);
}

static const berth_state_kind handle_kind = {create_handle, destroy_handle, &created};

static berth_status with_handle(berth_task *task, berth_status (*body)(berth_task *task))
{
    void *state;
    berth_status status = berth_task_state(task, &handle_kind, &state);
    if (status != BERTH_OK)
        return status;
    struct handle *handle = state;
    EXPECT(handle->stream == berth_task_stream(task));
    EXPECT(!atomic_exchange(&handle->in_use, true));
    status = body(task);
    handle->in_use = false;
    return status;
}

static berth_status with_handle_on_cuda(berth_task *task)
{
    return with_handle(task, job_on_cuda);
}

static berth_status with_handle_on_cpu(berth_task *task)
{
    return with_handle(task, job_on_cpu);
}

static const berth_kind library_call = {
    .name = "library call", .cuda = with_handle_on_cuda, .cpu = with_handle_on_cpu};

static void *call_the_library(void *exec)
{
    berth_data *results[TASKS_PER_THREAD];
    for (uint32_t i = 0; i < TASKS_PER_THREAD; i++) {
        results[i] = new_array(current, "result");
        ADD(current, i, .kind = &library_call, .on = *(berth_exec *)exec,
            BERTH_DEPS(berth_write(results[i])), .cost.seconds = 1e-4);
    }
    for (uint32_t i = 0; i < TASKS_PER_THREAD; i++)
        EXPECT_VALUE(results[i], i);
    return NULL;
}

static void expect_states_at_most(struct rig *rig, berth_exec on, int most)
{
    RIG_START(rig, .streams = STREAMS, .workers = WORKERS);
    current = rig;
    created = destroyed = 0;
    pthread_t second;
    if (rig->backend & ON_REAL_THREADS) {
        EXPECT_EQ(pthread_create(&second, NULL, call_the_library, &on), 0);
        call_the_library(&on);
        pthread_join(second, NULL);
    }
    call_the_library(&on);

    EXPECT(created >= 1 && created <= most);
    EXPECT_EQ(destroyed, 0);
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(destroyed, created);
}

TEST(state_is_made_once_per_stream_and_destroyed_before_it, ON_GPUS)
{
    expect_states_at_most(rig, berth_exec_device(rig->devices - 1), STREAMS);
}

static berth_stream stream_of_an_open_task(struct rig *rig)
{
    berth_task *task;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = berth_exec_device(0)));
    berth_stream stream = berth_task_stream(task);
    EXPECT_OK(berth_task_end(task, BERTH_OK));
    return stream;
}

TEST(a_tasks_stream_outlives_its_context_and_serves_the_next, ON_EVERY_GPU)
{
    berth_stream stream = stream_of_an_open_task(rig);
    EXPECT_OK(rig_stop(rig));
    EXPECT_OK(berth_stream_wait(rig->machine, stream));
    RIG_START(rig, 0);
    EXPECT(stream_of_an_open_task(rig) == stream);
}

TEST(state_is_made_once_per_worker, ON_ALL)
{
    expect_states_at_most(rig, berth_exec_host(), WORKERS);
}

static berth_status fail_to_create(berth_task *task, void *user, void **state)
{
    (void)state;
    return berth_task_fail(task, "no %s", (const char *)user);
}

static berth_status ask_for_the_unmakeable(berth_task *task)
{
    static const berth_state_kind unmakeable = {fail_to_create, destroy_handle, "licence"};
    void *state;
    return berth_task_state(task, &unmakeable, &state);
}

TEST(state_that_cannot_be_made_fails_the_task_and_is_not_destroyed, ON_ALL)
{
    static const berth_kind kind = {
        .name = "asker", .cuda = ask_for_the_unmakeable, .cpu = ask_for_the_unmakeable};
    destroyed = 0;
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind));
    EXPECT_ERROR(rig_stop(rig), BERTH_ERROR_TASK, "no licence");
    EXPECT_EQ(destroyed, 0);
}

static void expect_no_state(struct rig *rig, berth_exec on)
{
    berth_task *task;
    void *state;
    EXPECT_OK(BERTH_BEGIN(rig->context, &task, .on = on));
    EXPECT_STATUS(berth_task_state(task, &handle_kind, &state), BERTH_ERROR_UNSUPPORTED);
    EXPECT_OK(berth_task_end(task, BERTH_OK));
}

TEST(a_callers_stream_or_thread_has_no_state, ON_ALL)
{
    expect_no_state(rig, berth_exec_host());
    if (rig->devices > 0)
        expect_no_state(rig, berth_exec_stream(caller_stream(rig, 0)));
}
