/* Recordings, loops, automatic replay and the caller's own capture. */
#include "places/sim/sim.h"
#include "support/status.h"
#include "tests/runtime/tour/tour.h"

static berth_recording *begin(struct tour *tour)
{
    berth_recording *recording = NULL;
    INSIST(berth_recording_begin(tour->rig->context, &recording));
    return recording;
}

/* A recording that was cut short is never launched. */
static void end(struct tour *tour, berth_recording *recording)
{
    if (recording)
        FINALLY(berth_recording_end(recording));
}

/* x += 4 and y = x, in two graphs, with most of what a recording can hold. */
static berth_recording *record_a_medley(struct tour *tour, berth_data *x, berth_data *y)
{
    berth_recording *recording = begin(tour);
    INSIST_ADD(1, .kind = &job_kind_with_word, BERTH_DEPS(berth_update(x)), .scratch_bytes = 64);
    berth_data *one = tour_filled(tour, WORDS, 1);
    INSIST_ADD(0, .on = tour_device(tour, 1), BERTH_DEPS(berth_read(one), berth_update(x)));
    berth_data_destroy(one);
    INSIST_ADD(0, .on = berth_exec_host(), BERTH_DEPS(berth_update(x)));
    for (int term = 0; term < 2; term++)
        INSIST_ADD(1, BERTH_DEPS(berth_reduce(x)));
    INSIST(berth_data_copy_box(y, NULL, x, NULL, NULL));
    end(tour, recording);
    return recording;
}

static void by_launches_that_change(struct tour *tour, struct tally *x)
{
    berth_data *y = tour_blank(tour, WORDS);
    INSIST(berth_data_reduce_by(x->data, BERTH_REDUCE_SUM, BERTH_UINT32));
    berth_recording *recording = record_a_medley(tour, x->data, y);
    CALL(berth_recording_launch(recording));
    CALL(berth_recording_launch(recording));
    tour_expect(tour, y, x->value += 8);

    struct job job = {.operand = 11};
    describe_job(tour->rig, &job,
                 BERTH_TASK(BERTH_DEPS(berth_update(x->data)), .scratch_bytes = 64));
    CALL(berth_recording_launch(recording));
    INSIST(berth_recording_set_args(recording, 0, &job, sizeof job));
    CALL(berth_recording_launch(recording));
    berth_recording_destroy(recording);
    tour_expect(tour, y, x->value += 4 + 14);
    berth_data_destroy(y);
}

static void by_nested_loops(struct tour *tour, struct tally *x)
{
    berth_exec on = tour_device(tour, 1);
    berth_data *count = tour_filled(tour, 1, 5);
    berth_recording *turn = begin(tour);
    INSIST_ADD(1, .on = on, BERTH_DEPS(berth_update(x->data)));
    INSIST_ADD(UINT32_MAX, .on = on, BERTH_DEPS(berth_update(count)));
    end(tour, turn);
    CALL(berth_recording_repeat(turn, 2));
    CALL(berth_recording_repeat_while(turn, count, 100));
    tour_expect(tour, x->data, x->value += 5);

    berth_recording *outer = begin(tour);
    INSIST_ADD(3, BERTH_DEPS(berth_write(count)));
    INSIST(berth_recording_launch(turn));
    INSIST(berth_recording_repeat_while(turn, count, 100));
    end(tour, outer);
    CALL(berth_recording_repeat(outer, 2));
    x->value += 6;
    berth_recording_destroy(outer);
    berth_recording_destroy(turn);
    berth_data_destroy(count);
}

static void by_launches_on_tiles(struct tour *tour, struct tally *x)
{
    berth_tiling *halves = NULL;
    INSIST(berth_data_split(x->data, &(berth_tiling_desc){.axis = {{.count = 2, .halo = 1}}},
                            &halves));
    berth_recording *recording = begin(tour);
    for (int step = 0; step < 4; step++)
        INSIST_ADD(1, .on = tour_device(tour, 0),
                   BERTH_DEPS(berth_with_halo(berth_update(berth_tiling_tile(halves, step % 2)))));
    end(tour, recording);
    CALL(berth_recording_launch(recording));
    x->value += 2;
    berth_recording_destroy(recording);
    berth_tiling_destroy(halves);
}

/* y moves between launches, and the last task cannot be captured. */
static void by_graphs_that_move_and_break(struct tour *tour, struct tally *x)
{
    enum {
        ROUNDS = 3
    };
    static const berth_kind stubborn = JOB_KIND("stubborn", .replayable = BERTH_DEFAULT);
    if (tour->rig->driver)
        sim_break_captures_of(tour->rig->driver, stubborn.name);
    berth_exec on = tour_device(tour, 1);
    berth_data *y = tour_blank(tour, WORDS), *squatters[ROUNDS];
    berth_recording *recording = begin(tour);
    INSIST_ADD(1, .on = on, BERTH_DEPS(berth_update(x->data)));
    INSIST_ADD(0, .on = on, BERTH_DEPS(berth_read(x->data), berth_write(y)));
    INSIST_ADD(1, .kind = &stubborn, .on = on, BERTH_DEPS(berth_update(y)));
    end(tour, recording);
    for (size_t round = 0; round < ROUNDS; round++) {
        CALL(berth_recording_launch(recording));
        tour_expect(tour, y, ++x->value + 1);
        INSIST(berth_data_discard(y));
        squatters[round] = tour_blank(tour, WORDS);
        CALL(berth_context_wait(tour->rig->context));
        INSIST_ADD(0, .on = on, BERTH_DEPS(berth_write(squatters[round])));
        CALL(berth_context_wait(tour->rig->context));
    }
    berth_recording_destroy(recording);
    berth_data_destroy(y);
    for (size_t round = 0; round < ROUNDS; round++)
        berth_data_destroy(squatters[round]);
}

static void by_repeating_unasked(struct tour *tour, struct tally *x)
{
    enum {
        ROUNDS = 24,
        STEPS = 2
    };
    static const berth_kind willing = JOB_KIND("willing", .replayable = BERTH_ON);
    berth_exec on = tour_device(tour, 1);
    berth_exec then_on = tour->rig->backend & ON_PEERS ? tour_device(tour, 0) : on;
    berth_data *y = tour_blank(tour, 1);
    berth_data *count = tour_filled(tour, 1, 0);
    uint64_t replayed = rig_counters(tour->rig).tasks_replayed;
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        for (int step = 0; step < STEPS; step++) {
            INSIST_ADD(1, .kind = &willing, .on = on, BERTH_DEPS(berth_update(count)),
                       .scratch_bytes = 64);
            INSIST_ADD(0, .kind = &willing, .on = then_on,
                       BERTH_DEPS(berth_read(count), berth_write(y)));
        }
        tour_expect(tour, y, STEPS * round);
    }
    if (tour->is_pristine && rig_is_stepped(tour->rig))
        EXPECT_AT_LEAST(rig_counters(tour->rig).tasks_replayed, replayed + 1);
    tour_expect(tour, x->data, x->value);
    berth_data_destroy(count);
    berth_data_destroy(y);
}

/* The test's own driver calls fail as Berth's do. */
static berth_status status_of(CUresult result)
{
    if (result != CUDA_SUCCESS)
        set_message("the test's own call gave CUDA_ERROR %d", (int)result);
    if (result == CUDA_ERROR_ILLEGAL_ADDRESS)
        return BERTH_ERROR_DEVICE_FAULT;
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return BERTH_ERROR_OUT_OF_MEMORY;
    return result == CUDA_SUCCESS ? BERTH_OK : BERTH_ERROR_DRIVER;
}

#define BY_CUDA(name, ...) status_of(CU(tour->rig->driver, name)(__VA_ARGS__))

/* Null if the tour halts. */
static CUgraphExec capture_an_increment(struct tour *tour, berth_data *data)
{
    berth_context *context = tour->rig->context;
    INSIST(BY_CUDA(StreamBeginCapture, tour->stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    if (tour->is_halted)
        return NULL;
    CALL(berth_context_after(context, tour->stream));
    if (!tour->is_halted) {
        INSIST_ADD(1, BERTH_DEPS(berth_update(data)), .scratch_bytes = 64);
        FINALLY(berth_context_fence(context, tour->stream));
    }

    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    berth_status ended = BY_CUDA(StreamEndCapture, tour->stream, &graph);
    CALL(ended);
    INSIST(BY_CUDA(GraphInstantiateWithFlags, &executable, graph, 0));
    if (graph)
        FINALLY(BY_CUDA(GraphDestroy, graph));
    return executable;
}

static void in_a_capture(struct tour *tour, struct tally *x)
{
    berth_machine *machine = tour->rig->machine;
    if (!tour->stream)
        return;
    berth_data *copy = NULL;
    INSIST(berth_data_wrap(tour->rig->context, tour->pinned.words, BERTH_SHAPE(uint32_t, WORDS),
                           &copy));
    INSIST(berth_data_copy(copy, x->data, NULL));
    CALL(berth_data_wait(copy));
    INSIST(berth_device_bind(machine, 0));
    CUgraphExec executable = capture_an_increment(tour, copy);
    if (copy)
        FINALLY(berth_data_unwrap(copy));
    INSIST(BY_CUDA(GraphLaunch, executable, tour->stream));
    INSIST(berth_stream_wait(machine, tour->stream));
    if (!tour->is_halted)
        EXPECT_MEMORY(tour->rig, tour->pinned, x->value + 1);
    if (executable)
        FINALLY(BY_CUDA(GraphExecDestroy, executable));
    RELEASE(berth_device_unbind(machine));
}

static const struct stop stops[] = {
    STOP(by_launches_that_change),       STOP(by_nested_loops),      STOP(by_launches_on_tiles),
    STOP(by_graphs_that_move_and_break), STOP(by_repeating_unasked), STOP(in_a_capture),
};

const struct route replay_route = {stops, COUNT_OF(stops)};
