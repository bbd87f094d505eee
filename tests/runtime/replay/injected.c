/* Fails the n-th allocation or driver call of programs that replay, or faults a device at their
 * n-th call, for every n. There must be no hang and no leak, and a value that can be read is right.
 */
#include "places/sim/sim.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/runtime/replay/stage.h"

#include <berth/operations.h>
#include <berth/reduction.h>
#include <inttypes.h>

#define ON_INJECTABLE (ON_H100X1 | ON_H100X8 | ON_PCIEX4 | ON_H100X1_THREADED)

enum injection {
    FAILED_HEAP,
    FAILED_ALLOCATION,
    FAILED_CALL,
    FAULT
};

struct trial {
    struct rig *rig;
    enum injection injection;
    uint64_t calls_to_fault;
    bool failed;
    berth_data *x, *y, *count;
};

static const berth_kind willing = JOB_KIND("willing", .replayable = BERTH_ON);

static bool attempt(struct trial *trial, struct assertion assertion, berth_status status)
{
    if (trial->calls_to_fault && --trial->calls_to_fault == 0)
        EXPECT_OK(berth_sim_fault_device(trial->rig->machine, 0));
    if (status == BERTH_OK)
        return true;
    bool by_driver = status == BERTH_ERROR_DRIVER || status == BERTH_ERROR_DEVICE_FAULT;
    if (trial->injection == FAULT)
        expect_status(assertion, status, BERTH_ERROR_DEVICE_FAULT, (const char *[]){NULL});
    else if (trial->injection != FAILED_CALL || !by_driver)
        expect_status(assertion, status, BERTH_ERROR_OUT_OF_MEMORY, (const char *[]){NULL});
    trial->failed = true;
    return false;
}

/* A program stops at the first call that fails, which it may do only as was injected. */
#define CALL(call) (void)(trial->failed || attempt(trial, SITE(#call), call))
#define TRY_ADD(addend, ...) CALL(SUBMIT_ADD(trial->rig, addend, __VA_ARGS__))

static void expect_value(struct trial *trial, berth_data *data, uint32_t value)
{
    berth_lease *lease = NULL;
    CALL(berth_data_acquire(data, berth_place_host(), BERTH_READ, &lease));
    if (!lease)
        return;
    for (uint64_t index = 0; index < berth_lease_length(lease); index++)
        EXPECT_EQ(((const uint32_t *)berth_lease_data(lease))[index], value);
    attempt(trial, SITE("releasing a lease"), berth_lease_release(lease));
}

static berth_data *new_words(struct trial *trial, uint64_t words, uint32_t value)
{
    berth_data *data = NULL;
    CALL(berth_data_create(trial->rig->context, BERTH_SHAPE(uint32_t, words), &data));
    TRY_ADD(value, BERTH_DEPS(berth_write(data)));
    return data;
}

static berth_exec last_exec(const struct rig *rig)
{
    return rig->devices ? berth_exec_device(rig->devices - 1) : berth_exec_host();
}

static berth_recording *try_begin(struct trial *trial)
{
    berth_recording *recording = NULL;
    CALL(berth_recording_begin(trial->rig->context, &recording));
    return recording;
}

static void try_end(struct trial *trial, berth_recording *recording)
{
    CALL(berth_recording_end(recording));
    if (trial->failed)
        berth_recording_destroy(recording);
}

/* x += 4 and y = x, in two graphs, with most of what a recording can hold. */
static berth_recording *record_a_medley(struct trial *trial)
{
    berth_recording *recording = try_begin(trial);
    TRY_ADD(1, .kind = &job_kind_with_word, .scratch_bytes = 64,
            BERTH_DEPS(berth_update(trial->x)));
    berth_data *one = new_words(trial, WORDS, 1);
    TRY_ADD(0, .on = last_exec(trial->rig), BERTH_DEPS(berth_read(one), berth_update(trial->x)));
    berth_data_destroy(one);
    TRY_ADD(0, .on = berth_exec_host(), BERTH_DEPS(berth_update(trial->x)));
    for (int term = 0; term < 2; term++)
        TRY_ADD(1, BERTH_DEPS(berth_reduce(trial->x)));
    CALL(berth_data_copy_box(trial->y, NULL, trial->x, NULL, NULL));
    try_end(trial, recording);
    return recording;
}

static void launch_and_change(struct trial *trial)
{
    CALL(berth_data_reduce_by(trial->x, BERTH_REDUCE_SUM, BERTH_UINT32));
    berth_recording *recording = record_a_medley(trial);
    CALL(berth_recording_launch(recording));
    CALL(berth_recording_launch(recording));
    expect_value(trial, trial->y, 8);

    struct job job = {.operand = 11};
    describe_job(trial->rig, &job,
                 BERTH_TASK(.scratch_bytes = 64, BERTH_DEPS(berth_update(trial->x))));
    CALL(berth_recording_launch(recording));
    CALL(berth_recording_set_args(recording, 0, &job, sizeof job));
    CALL(berth_recording_launch(recording));
    CALL(berth_recording_launch(recording));
    if (!trial->failed)
        berth_recording_destroy(recording);
    expect_value(trial, trial->y, 40);
}

static void loop_and_nest(struct trial *trial)
{
    berth_recording *turn = try_begin(trial);
    berth_exec on = last_exec(trial->rig);
    TRY_ADD(1, .on = on, BERTH_DEPS(berth_update(trial->x)));
    TRY_ADD(UINT32_MAX, .on = on, BERTH_DEPS(berth_update(trial->count)));
    try_end(trial, turn);
    CALL(berth_recording_repeat(turn, 2));
    CALL(berth_recording_repeat_while(turn, trial->count, 100));
    expect_value(trial, trial->x, 5);

    berth_recording *outer = try_begin(trial);
    TRY_ADD(3, BERTH_DEPS(berth_write(trial->count)));
    CALL(berth_recording_launch(turn));
    CALL(berth_recording_repeat_while(turn, trial->count, 100));
    try_end(trial, outer);
    CALL(berth_recording_repeat(outer, 2));
    expect_value(trial, trial->x, 11);
}

/* y moves between launches, and the last task cannot be captured. */
static void move_and_break(struct trial *trial)
{
    static const berth_kind stubborn = JOB_KIND("stubborn", .replayable = BERTH_DEFAULT);
    berth_exec on = last_exec(trial->rig);
    if (trial->rig->driver)
        sim_break_captures_of(trial->rig->driver, stubborn.name);
    berth_recording *recording = try_begin(trial);
    TRY_ADD(1, .on = on, BERTH_DEPS(berth_update(trial->x)));
    TRY_ADD(0, .on = on, BERTH_DEPS(berth_read(trial->x), berth_write(trial->y)));
    TRY_ADD(1, .kind = &stubborn, .on = on, BERTH_DEPS(berth_update(trial->y)));
    try_end(trial, recording);
    for (uint32_t round = 1; round <= 4; round++) {
        CALL(berth_recording_launch(recording));
        expect_value(trial, trial->y, round + 1);
        CALL(berth_data_discard(trial->y));
        CALL(berth_context_wait(trial->rig->context));
        berth_data *squatter = NULL;
        CALL(berth_data_create(trial->rig->context, BERTH_SHAPE(uint32_t, WORDS), &squatter));
        TRY_ADD(0, .on = on, BERTH_DEPS(berth_write(squatter)));
        CALL(berth_context_wait(trial->rig->context));
    }
}

static void repeat_unasked(struct trial *trial)
{
    enum {
        ROUNDS = 24
    };
    berth_exec on = last_exec(trial->rig);
    berth_exec then_on = trial->rig->backend & ON_PEERS ? rig_first_exec(trial->rig) : on;
    for (uint32_t round = 1; round <= ROUNDS; round++) {
        for (int step = 0; step < 2; step++) {
            TRY_ADD(1, .kind = &willing, .on = on, .scratch_bytes = 64,
                    BERTH_DEPS(berth_update(trial->x)));
            TRY_ADD(0, .kind = &willing, .on = then_on,
                    BERTH_DEPS(berth_read(trial->x), berth_write(trial->y)));
        }
        expect_value(trial, trial->y, 2 * round);
    }
}

static void arm(struct trial *trial, uint64_t nth)
{
    if (trial->injection == FAILED_HEAP)
        heap_fail(nth);
    else if (trial->injection == FAILED_ALLOCATION)
        EXPECT_OK(berth_sim_fail_allocation(trial->rig->machine, nth));
    else if (trial->injection == FAILED_CALL)
        EXPECT_OK(berth_sim_fail_call(trial->rig->machine, nth));
    else
        trial->calls_to_fault = nth;
}

static bool is_armed(const struct trial *trial)
{
    return trial->calls_to_fault || heap_failure_pending() ||
           berth_sim_failure_pending(trial->rig->machine);
}

/* Returns whether the program got as far as the n-th call. */
static bool run_trial(struct trial *trial, void (*program)(struct trial *), uint64_t nth)
{
    struct rig *rig = trial->rig;
    RIG_START(rig, .workers = 1);
    trial->x = new_words(trial, WORDS, 0);
    trial->y = new_words(trial, WORDS, 0);
    trial->count = new_words(trial, 1, 5);
    EXPECT_OK(berth_context_wait(rig->context));

    arm(trial, nth);
    program(trial);
    bool reached = !is_armed(trial);
    if (!reached && rig_is_stepped(rig))
        EXPECT_AT_LEAST(rig_counters(rig).graph_launches, 2);
    attempt(trial, SITE("destroying the context"), rig_stop(rig));
    reached = !is_armed(trial);
    arm(trial, 0);
    EXPECT(reached || !trial->failed);
    return reached;
}

static void inject(struct rig *rig, enum injection injection)
{
    static void (*const programs[])(struct trial *) = {launch_and_change, loop_and_nest,
                                                       move_and_break, repeat_unasked};
    uint64_t seed = backend_describe(rig->backend).sim_seed;
    rig_reset(rig, seed);
    uint64_t live_bytes = heap_use().live_bytes;
    /* Threads poll, and so make a number of calls that has no bound. */
    uint64_t most = rig->backend & ON_THREADED ? scaled(200) : UINT64_MAX;
    for (size_t index = 0; index < COUNT_OF(programs); index++)
        for (uint64_t nth = 1, reached = true; reached && nth <= most; nth++) {
            test_note("program %zu, at number %" PRIu64, index, nth);
            reached = run_trial(&(struct trial){rig, .injection = injection}, programs[index], nth);
            rig_reset(rig, seed);
            EXPECT_EQ(heap_use().live_bytes, live_bytes);
        }
}

TEST(replay_survives_every_failed_heap_allocation, ON_NONE | ON_INJECTABLE)
{
    inject(rig, FAILED_HEAP);
}

TEST(replay_survives_every_failed_driver_allocation, ON_INJECTABLE)
{
    inject(rig, FAILED_ALLOCATION);
}

TEST(replay_survives_every_failed_driver_call, ON_INJECTABLE)
{
    inject(rig, FAILED_CALL);
}

TEST(replay_survives_a_device_fault_after_every_call, ON_INJECTABLE)
{
    inject(rig, FAULT);
}
