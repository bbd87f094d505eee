/* Berth is a good guest in a program that uses CUDA by itself. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <stdatomic.h>

static CUcontext current_context(struct rig *rig)
{
    CUcontext context;
    EXPECT_CU(rig, CtxGetCurrent, &context);
    return context;
}

#define EXPECT_CONTEXT_KEPT(call)                \
    do {                                         \
        CUcontext before = current_context(rig); \
        EXPECT_OK(call);                         \
        EXPECT(current_context(rig) == before);  \
    } while (0)

/* Calls everything that needs the first device. */
static void use_the_first_device(struct rig *rig)
{
    berth_exec on = berth_exec_device(0);
    berth_place place = berth_place_device(0);
    berth_stream stream = caller_stream(rig, 0);
    struct memory memory = filled_memory(rig, MEMORY_DEVICE, WORDS, 0);
    berth_data *x;
    berth_lease *lease;
    berth_task *task;
    void *address;
    EXPECT_CONTEXT_KEPT(berth_context_after(rig->context, stream));
    EXPECT_CONTEXT_KEPT(
        berth_data_wrap(rig->context, memory.words, BERTH_SHAPE(uint32_t, WORDS), &x));
    EXPECT_CONTEXT_KEPT(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_update(x)), .on = on));
    EXPECT_CONTEXT_KEPT(berth_context_wait(rig->context));
    EXPECT_CONTEXT_KEPT(SUBMIT_ADD(rig, 1, .on = berth_exec_stream(stream), .scratch_bytes = 8));
    EXPECT_CONTEXT_KEPT(BERTH_BEGIN(rig->context, &task, .on = on, BERTH_DEPS(berth_read(x))));
    EXPECT_CONTEXT_KEPT(berth_task_end(task, BERTH_OK));
    EXPECT_CONTEXT_KEPT(berth_data_acquire_on(x, place, BERTH_READ, stream, &lease));
    EXPECT_CONTEXT_KEPT(berth_lease_release(lease));
    EXPECT_CONTEXT_KEPT(berth_data_acquire(x, berth_place_host(), BERTH_UPDATE, &lease));
    EXPECT_CONTEXT_KEPT(berth_lease_release(lease));
    EXPECT_CONTEXT_KEPT(berth_data_keep(x, berth_place_managed(), &address));
    EXPECT_CONTEXT_KEPT(berth_context_fence(rig->context, stream));
    EXPECT_CONTEXT_KEPT(berth_data_unwrap(x));
    EXPECT_CONTEXT_KEPT(berth_context_trim(rig->context));
    EXPECT_CONTEXT_KEPT(rig_stop(rig));
}

TEST(a_thread_with_no_current_context_is_left_with_none, ON_GPUS)
{
    EXPECT(!current_context(rig));
    use_the_first_device(rig);
}

TEST(the_callers_current_device_is_unchanged, ON_GPUS)
{
    caller_enter(rig, rig->devices - 1);
    use_the_first_device(rig);
    caller_leave(rig);
    EXPECT(!current_context(rig));
}

static PFN_cuDevicePrimaryCtxRetain_v7000 real_retain;
static atomic_uint retained; /* the set of devices */

static CUresult spy_on_retain(CUcontext *context, CUdevice device)
{
    retained |= 1U << device;
    return real_retain(context, device);
}

static void watch_for_contexts(struct rig *rig)
{
    EXPECT_OK(rig_stop(rig));
    retained = 0;
    real_retain = rig->driver->DevicePrimaryCtxRetain;
    rig->driver->DevicePrimaryCtxRetain = spy_on_retain;
    RIG_START(rig, 0);
}

TEST(cpu_tasks_on_pageable_memory_touch_no_device, ON_GPUS)
{
    watch_for_contexts(rig);
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    berth_data *y = new_array(rig, "y");
    ADD(rig, 1, BERTH_DEPS(berth_read(x.data), berth_write(y)), .on = berth_exec_host(),
        .scratch_bytes = 100);
    EXPECT_VALUE(y, 2);
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(retained, 0);
}

TEST(no_context_appears_on_an_unused_device, ON_GPUS)
{
    int used = rig->devices - 1;
    watch_for_contexts(rig);
    struct array x = wrap_array(rig, MEMORY_PAGEABLE, 1);
    berth_data *y = new_array(rig, "y");
    ADD(rig, 1, .on = berth_exec_device(used), .kind = &job_kind_with_word,
        BERTH_DEPS(berth_update(x.data), berth_at(berth_write(y), berth_place_managed())));
    EXPECT_VALUE(y, 1);
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_OK(rig_stop(rig));
    EXPECT_EQ(retained, 1U << used);
}

static berth_status check_the_current_device(berth_task *task)
{
    struct rig *rig = *(struct rig *const *)berth_task_args(task);
    CUcontext of_the_stream;
    EXPECT_CU(rig, StreamGetCtx, berth_task_stream(task), &of_the_stream);
    EXPECT(of_the_stream == current_context(rig));
    return BERTH_OK;
}

TEST(a_cuda_body_runs_in_the_context_of_its_stream, ON_CUDA)
{
    static const berth_kind kind = {.name = "check", .cuda = check_the_current_device};
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &kind, .args = &rig, .args_size = sizeof(void *)));
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_EQ(rig_counters(rig).tasks_on_device, 1);
}

/* In CUDA's global mode, an allocation or a wait on any thread would invalidate the capture. */
TEST(a_capture_elsewhere_survives_the_chores_that_a_caller_runs, ON_GPUS)
{
    berth_stream captured = caller_stream(rig, 0);
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    berth_lease *lease = acquire(x, BERTH_UPDATE);
    EXPECT_OK(berth_data_prefetch(x, berth_place_device(0)));
    rig_counters(rig); /* which admits the prefetch */
    CUgraph graph;
    caller_enter(rig, 0);
    EXPECT_CU(rig, StreamBeginCapture, captured, CU_STREAM_CAPTURE_MODE_GLOBAL);
    EXPECT_OK(berth_lease_release(lease));
    EXPECT_OK(berth_data_unwrap(x));
    EXPECT_OK(berth_context_trim(rig->context));
    EXPECT_CU(rig, StreamEndCapture, captured, &graph);
    EXPECT_CU(rig, GraphDestroy, graph);
    caller_leave(rig);
}
