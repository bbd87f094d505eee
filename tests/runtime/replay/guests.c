/* Adding work to a graph that the program is capturing. */
#include "tests/runtime/replay/stage.h"

#include "tests/fixtures/caller.h"
#include "tests/fixtures/heap_spy.h"

static berth_stream begin_capture(struct rig *rig)
{
    berth_stream stream = caller_stream(rig, 0);
    caller_enter(rig, 0);
    EXPECT_CU(rig, StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    return stream;
}

static CUgraphExec end_capture(struct rig *rig, berth_stream stream)
{
    CUgraph graph;
    CUgraphExec executable;
    EXPECT_CU(rig, StreamEndCapture, stream, &graph);
    EXPECT_CU(rig, GraphInstantiateWithFlags, &executable, graph, 0);
    EXPECT_CU(rig, GraphDestroy, graph);
    caller_leave(rig);
    return executable;
}

static void expect_no_graph(struct rig *rig, berth_stream stream)
{
    CUgraph graph = NULL;
    EXPECT(CU(rig->driver, StreamEndCapture)(stream, &graph) != CUDA_SUCCESS);
    EXPECT(!graph);
    caller_leave(rig);
}

static berth_data *wrap(struct rig *rig, struct memory memory)
{
    berth_data *data;
    EXPECT_OK(berth_data_wrap(rig->context, memory.words, BERTH_SHAPE(uint32_t, WORDS), &data));
    return data;
}

/* Runs the graph with every input word set, and returns the last word of the output. */
static uint32_t run_graph(struct rig *rig, CUgraphExec executable, berth_stream stream,
                          struct memory input, uint32_t value, struct memory output)
{
    uint32_t words[WORDS];
    for (int index = 0; index < WORDS; index++)
        words[index] = value;
    caller_store(rig, input, words);
    caller_enter(rig, 0);
    EXPECT_CU(rig, GraphLaunch, executable, stream);
    caller_leave(rig);
    caller_synchronize(rig, stream);
    caller_load(rig, output, words);
    return words[WORDS - 1];
}

TEST(a_captured_upload_kernel_and_download_are_fresh_each_time, ON_GPUS)
{
    for (enum memory_kind kind = MEMORY_PINNED; kind < MEMORY_KINDS; kind++) {
        struct memory input = caller_allocate(rig, kind, 0, WORDS);
        struct memory output = caller_allocate(rig, kind, 0, WORDS);
        berth_data *x = wrap(rig, input);
        berth_data *y = wrap(rig, output);
        ADD(rig, 1, BERTH_DEPS(berth_write(x), berth_write(y)));
        berth_stream stream = begin_capture(rig);
        EXPECT_OK(berth_context_after(rig->context, stream));
        berth_data *temporary = blank_words(rig);
        ADD(rig, 5, BERTH_DEPS(berth_read(x), berth_write(temporary)), .scratch_bytes = 100);
        ADD(rig, 0, BERTH_DEPS(berth_read(temporary), berth_read(x), berth_write(y)));
        berth_data_destroy(temporary);
        EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_INVALID, "stream capture");
        EXPECT_OK(berth_context_fence(rig->context, stream));
        CUgraphExec executable = end_capture(rig, stream);
        for (uint32_t value = 10; value <= 30; value += 10)
            EXPECT_EQ(run_graph(rig, executable, stream, input, value, output), 2 * value + 5);
        EXPECT_CU(rig, GraphExecDestroy, executable);

        ADD(rig, 1, BERTH_DEPS(berth_update(y)));
        EXPECT_EQ(value_of(y), 66);
    }
}

TEST(two_contexts_come_and_go_within_one_capture, ON_GPUS)
{
    struct memory input = caller_allocate(rig, MEMORY_DEVICE, 0, WORDS);
    struct memory output = caller_allocate(rig, MEMORY_PINNED, 0, WORDS);
    EXPECT_OK(rig_stop(rig));
    berth_stream stream = begin_capture(rig);
    for (uint32_t turn = 0; turn < 2; turn++) {
        RIG_START(rig, .workers = 1);
        EXPECT_OK(berth_context_after(rig->context, stream));
        berth_data *x = wrap(rig, input);
        berth_data *y = wrap(rig, output);
        ADD(rig, 1 + 100 * turn, BERTH_DEPS(berth_update(x)));
        ADD(rig, 0, BERTH_DEPS(berth_read(x), turn ? berth_update(y) : berth_write(y)));
        berth_data_destroy(x);
        if (turn)
            EXPECT_OK(berth_context_fence(rig->context, stream));
        EXPECT_OK(rig_stop(rig));
    }
    CUgraphExec executable = end_capture(rig, stream);
    for (uint32_t value = 0; value < 3; value++)
        EXPECT_EQ(run_graph(rig, executable, stream, input, value, output), 2 * value + 103);
    EXPECT_CU(rig, GraphExecDestroy, executable);
}

static void expect_refusal(struct rig *rig, const berth_task_desc *desc, const char *reason)
{
    berth_stream stream = begin_capture(rig);
    EXPECT_OK(berth_context_after(rig->context, stream));
    EXPECT_OK(submit_job(rig, (struct job){.operand = 1}, desc));
    EXPECT_ERROR(berth_context_fence(rig->context, stream), BERTH_ERROR_UNSUPPORTED, "capture",
                 reason);
    expect_no_graph(rig, stream);
}

TEST(work_that_cannot_be_added_leaves_no_graph, ON_GPUS)
{
    berth_data *pinned = wrap(rig, caller_allocate(rig, MEMORY_PINNED, 0, WORDS));
    berth_data *pageable = wrap(rig, caller_allocate(rig, MEMORY_PAGEABLE, 0, WORDS));
    berth_data *own = words_of(rig, 3);
    expect_refusal(rig, BERTH_TASK(.on = berth_exec_host(), BERTH_DEPS(berth_write(pinned))),
                   "task \"job\"");
    expect_refusal(rig, BERTH_TASK(.kind = &job_kind_with_word), "status word");
    expect_refusal(rig, BERTH_TASK(BERTH_DEPS(berth_write(pageable))), "pageable");
    expect_refusal(rig, BERTH_TASK(BERTH_DEPS(berth_update(own))), "no value in wrapped memory");
    if (rig->devices > 1)
        expect_refusal(rig, BERTH_TASK(.on = berth_exec_device(1)), "another device");
    EXPECT_EQ(value_of(own), 3);
}

static berth_status capture_tasks(struct rig *rig, berth_stream stream, int count)
{
    EXPECT_OK(berth_context_after(rig->context, stream));
    while (count-- > 0)
        EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind));
    return berth_context_fence(rig->context, stream);
}

TEST(a_capture_takes_16384_tasks, ON_H100X1)
{
    heap_watch(false);
    berth_stream stream = begin_capture(rig);
    EXPECT_OK(capture_tasks(rig, stream, 16384));
    EXPECT_CU(rig, GraphExecDestroy, end_capture(rig, stream));
    stream = begin_capture(rig);
    EXPECT_ERROR(capture_tasks(rig, stream, 16385), BERTH_ERROR_UNSUPPORTED, "than 16384 tasks");
    expect_no_graph(rig, stream);
    heap_watch(true);
}

TEST(a_capture_cannot_end_before_its_fence, ON_GPUS)
{
    berth_data *x = wrap(rig, caller_allocate(rig, MEMORY_PINNED, 0, WORDS));
    berth_stream stream = begin_capture(rig);
    EXPECT_ERROR(berth_context_fence(rig->context, stream), BERTH_ERROR_UNSUPPORTED, "captured");
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, .on = berth_exec_stream(stream)), BERTH_ERROR_UNSUPPORTED,
                 "captured");
    EXPECT_OK(berth_context_after(rig->context, stream));
    ADD(rig, 1, BERTH_DEPS(berth_write(x)));
    expect_no_graph(rig, stream);
    EXPECT_ERROR(berth_context_fence(rig->context, stream), BERTH_ERROR_INVALID,
                 "before the fence");
}

TEST(a_busy_context_does_not_break_a_capture_that_it_has_no_part_in, ON_GPUS)
{
    berth_data *x = words_of(rig, 0);
    berth_stream stream = begin_capture(rig);
    for (int task = 0; task < 20; task++)
        ADD(rig, 1, BERTH_DEPS(berth_update(x)), .scratch_bytes = 4096);
    EXPECT_OK(berth_context_wait(rig->context));
    EXPECT_CU(rig, GraphExecDestroy, end_capture(rig, stream));
    EXPECT_EQ(value_of(x), 20);
}
