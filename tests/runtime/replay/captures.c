/* What a caller's capture must get right, or refuse. */
#include "tests/runtime/replay/stage.h"

#include "tests/fixtures/caller.h"

struct capture {
    berth_stream stream;
    struct memory memory; /* pinned, and holds zeros at first */
    berth_data *data;     /* wraps that */
};

static struct capture prepare(struct rig *rig)
{
    struct capture capture = {caller_stream(rig, 0),
                              .memory = caller_allocate(rig, MEMORY_PINNED, 0, WORDS)};
    caller_store(rig, capture.memory, (const uint32_t[WORDS]){0});
    EXPECT_OK(berth_data_wrap(rig->context, capture.memory.words, BERTH_SHAPE(uint32_t, WORDS),
                              &capture.data));
    return capture;
}

static void enter(struct rig *rig, const struct capture *capture)
{
    caller_enter(rig, 0);
    EXPECT_CU(rig, StreamBeginCapture, capture->stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    EXPECT_OK(berth_context_after(rig->context, capture->stream));
}

/* Ends the capture and the context, and then runs the graph twice. */
static void run_twice(struct rig *rig, const struct capture *capture)
{
    CUgraph graph;
    CUgraphExec executable;
    EXPECT_OK(berth_context_fence(rig->context, capture->stream));
    EXPECT_CU(rig, StreamEndCapture, capture->stream, &graph);
    EXPECT_OK(rig_stop(rig));
    EXPECT_CU(rig, GraphInstantiateWithFlags, &executable, graph, 0);
    EXPECT_CU(rig, GraphLaunch, executable, capture->stream);
    EXPECT_CU(rig, GraphLaunch, executable, capture->stream);
    caller_synchronize(rig, capture->stream);
    EXPECT_CU(rig, GraphExecDestroy, executable);
    EXPECT_CU(rig, GraphDestroy, graph);
    caller_leave(rig);
}

static void expect_refused(struct rig *rig, const struct capture *capture, const char *reason)
{
    CUgraph graph = NULL;
    EXPECT_ERROR(berth_context_fence(rig->context, capture->stream), BERTH_ERROR_UNSUPPORTED,
                 reason);
    EXPECT(CU(rig->driver, StreamEndCapture)(capture->stream, &graph) != CUDA_SUCCESS);
    caller_leave(rig);
}

TEST(a_capture_takes_boxes_recordings_and_several_fences, ON_GPUS)
{
    static const berth_box front = {.rank = 1, .extent = {8}};
    static const berth_box back = {.rank = 1, .origin = {WORDS - 8}, .extent = {8}};
    struct capture capture = prepare(rig);
    berth_recording *recording = begin(rig);
    berth_data *temporary = words_of(rig, 5);
    ADD(rig, 0, BERTH_DEPS(berth_read(temporary), berth_update(capture.data)));
    berth_data_destroy(temporary);
    launch_times(end(recording), 1);

    enter(rig, &capture);
    launch_times(recording, 2);
    EXPECT_OK(berth_context_fence(rig->context, capture.stream));
    EXPECT_OK(berth_context_after(rig->context, capture.stream));
    ADD(rig, 100, BERTH_DEPS(berth_within(berth_update(capture.data), &front)));
    EXPECT_OK(berth_data_copy_box(capture.data, &back, capture.data, &front, NULL));
    run_twice(rig, &capture);
    EXPECT_EQ(capture.memory.words[0], 225);
    EXPECT_EQ(capture.memory.words[8], 25);
    EXPECT_EQ(capture.memory.words[WORDS - 1], 225);
}

TEST(a_capture_reduces_into_data_with_a_value_or_none, ON_GPUS)
{
    struct capture capture = prepare(rig);
    berth_data *sum = blank_words(rig);
    EXPECT_OK(berth_data_reduce_by(sum, BERTH_REDUCE_SUM, BERTH_UINT32));
    EXPECT_OK(berth_data_reduce_by(capture.data, BERTH_REDUCE_SUM, BERTH_UINT32));
    enter(rig, &capture);
    ADD(rig, 3, BERTH_DEPS(berth_reduce(sum)));
    ADD(rig, 4, BERTH_DEPS(berth_reduce(sum)));
    ADD(rig, 0, BERTH_DEPS(berth_read(sum), berth_reduce(capture.data)));
    run_twice(rig, &capture);
    EXPECT_EQ(capture.memory.words[0], 14);
}

TEST(a_capture_ignores_prefetches, ON_GPUS)
{
    struct capture capture = prepare(rig);
    enter(rig, &capture);
    EXPECT_OK(berth_data_prefetch(capture.data, berth_place_device(0)));
    ADD(rig, 1, BERTH_DEPS(berth_update(capture.data)));
    run_twice(rig, &capture);
    EXPECT_EQ(capture.memory.words[0], 2);
}

TEST(a_capture_takes_no_input_that_is_spoiled_or_discarded, ON_GPUS)
{
    for (enum memory_kind kind = MEMORY_PINNED; kind < MEMORY_KINDS; kind++) {
        struct capture capture = prepare(rig);
        berth_data *input;
        EXPECT_OK(berth_data_wrap(rig->context, caller_allocate(rig, kind, 0, WORDS).words,
                                  BERTH_SHAPE(uint32_t, WORDS), &input));
        SUBMIT_LATE_FAILURE(rig, BERTH_DEPS(berth_update(input)));
        enter(rig, &capture);
        ADD(rig, 0, BERTH_DEPS(berth_read(input), berth_write(capture.data)));
        expect_refused(rig, &capture, "status word 42");
        EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);

        EXPECT_OK(berth_data_discard(input));
        enter(rig, &capture);
        ADD(rig, 0, BERTH_DEPS(berth_read(input), berth_write(capture.data)));
        expect_refused(rig, &capture, "no value");
        EXPECT_EQ(value_of(capture.data), 0);
    }
}

TEST(a_capture_takes_no_memory_that_goes_with_the_context, ON_GPUS)
{
    struct capture capture = prepare(rig);
    berth_resource *resource;
    berth_buffer buffer;
    berth_data *adopted;
    EXPECT_OK(berth_place_resource(rig->machine, berth_place_device(0), &resource));
    EXPECT_OK(berth_buffer_create(resource, WORDS, sizeof(uint32_t), &buffer));
    EXPECT_OK(berth_data_adopt(rig->context, &buffer, BERTH_SHAPE(uint32_t, WORDS), &adopted));
    enter(rig, &capture);
    ADD(rig, 1, BERTH_DEPS(berth_write(adopted)));
    expect_refused(rig, &capture, "adopted");

    void *address;
    berth_data *kept = blank_words(rig);
    EXPECT_OK(berth_data_keep(kept, berth_place_device(0), &address));
    enter(rig, &capture);
    ADD(rig, 1, BERTH_DEPS(berth_write(kept)));
    expect_refused(rig, &capture, "kept");
}

TEST(a_capture_says_why_it_is_not_one_graph, ON_H100X1)
{
    static const berth_kind eager = JOB_KIND("eager", .replayable = BERTH_OFF);
    struct capture capture = prepare(rig);
    enter(rig, &capture);
    ADD(rig, 1, .kind = &eager);
    expect_refused(rig, &capture, "`replayable`");
    enter(rig, &capture);
    ADD(rig, 1, .on = berth_exec_host());
    expect_refused(rig, &capture, "CPU");
    enter(rig, &capture);
    EXPECT_OK(berth_data_discard(capture.data));
    expect_refused(rig, &capture, "discard");
    EXPECT_EQ(value_of(capture.data), 0);
}
