/* Where tasks go when nobody says, and what the scheduler learns of their costs. */
#include "places/driver.h"
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"
#include "tests/scheduler/costs.h"

#include <stdatomic.h>

#define ON_FOUR (ON_H100X8 | ON_PCIEX4)
#define MILLISECOND 1e-3

enum {
    DEVICES = 4,
    HOST = DEVICES
};

/* What the bodies of some tasks saw. */
struct witness {
    atomic_uint ran[DEVICES + 1];
    _Atomic double expected; /* by the scheduler, of the latest */
};

struct witnessed_job {
    struct job job;
    struct witness *witness;
    double true_seconds; /* of a simulated kernel, where that is not its hint */
};

static void testify(const berth_task *task)
{
    const struct witnessed_job *own = berth_task_args(task);
    int device = berth_task_device(task);
    own->witness->ran[device < 0 ? HOST : device]++;
    own->witness->expected = expected_seconds(task);
}

static berth_status witnessed_on_cuda(berth_task *task)
{
    testify(task);
    return job_on_cuda(task);
}

static berth_status witnessed_on_cpu(berth_task *task)
{
    testify(task);
    return job_on_cpu(task);
}

#define WITNESSED(...)                                                  \
    {                                                                   \
        .cuda = witnessed_on_cuda, .cpu = witnessed_on_cpu, __VA_ARGS__ \
    }
static const berth_kind plain = WITNESSED(.name = "plain");
static const berth_kind other = WITNESSED(.name = "other");
static const berth_kind hybrid = WITNESSED(.name = "hybrid", .hybrid = BERTH_ON);

/* Adds one, as ADD does. */
#define RUN(rig, witness, ...) RUN_FOR(rig, witness, 0, __VA_ARGS__)
#define RUN_FOR(rig, witness, seconds, ...) run(rig, witness, seconds, BERTH_TASK(__VA_ARGS__))

static void run(struct rig *rig, struct witness *witness, double seconds,
                const berth_task_desc *given)
{
    struct witnessed_job own = {{.operand = 1}, witness, seconds};
    berth_task_desc desc = describe_job(rig, &own.job, given);
    if (rig_is_real(rig) && seconds > 0)
        own.job.seconds = seconds;
    desc.kind = given->kind ? given->kind : &plain;
    desc.args_size = sizeof own;
    EXPECT_OK(berth_task_submit(rig->context, &desc));
}

static CUresult (*launch_as_told)(CUstream stream, const struct twin *twin);

static CUresult launch_for_true_seconds(CUstream stream, const struct twin *twin)
{
    const struct witnessed_job *own = berth_task_args(twin->argument);
    struct twin changed = *twin;
    changed.seconds = own->true_seconds > 0 ? own->true_seconds : twin->seconds;
    return launch_as_told(stream, &changed);
}

/* From now on every task on a device must be witnessed. */
static void let_hints_be_wrong(struct rig *rig)
{
    if (rig_is_real(rig))
        return;
    launch_as_told = rig->driver->hooks.launch_twin;
    rig->driver->hooks.launch_twin = launch_for_true_seconds;
}

/* Starts afresh and unperturbed, on at most four devices. */
#define START(rig, ...) start(rig, (berth_context_desc){.workers = 4, __VA_ARGS__})

static void start(struct rig *rig, berth_context_desc desc)
{
    static const int first[DEVICES] = {0, 1, 2, 3};
    rig_reset(rig, 0);
    desc.devices = first;
    desc.device_count = rig->devices < DEVICES ? (uint64_t)rig->devices : DEVICES;
    rig_start(rig, desc);
}

/* Waits, and gives the time that this took. */
static double finish(struct rig *rig)
{
    double begun = berth_machine_now(rig->machine);
    EXPECT_OK(berth_context_wait(rig->context));
    return berth_machine_now(rig->machine) - begun;
}

#define EXPECT_WITHIN(value, least, most) expect_within(SITE(#value), value, least, most)

static void expect_within(struct assertion assertion, double value, double least, double most)
{
    if (!(value >= least && value <= most))
        fail_at(assertion, "is %g, not from %g to %g", value, least, most);
}

static void run_independent(struct rig *rig, struct witness *witness, int count, double seconds,
                            berth_task_desc desc)
{
    for (int i = 0; i < count; i++) {
        berth_dep output = berth_write(new_array_of(rig, "output", 256));
        desc.deps = &output;
        desc.dep_count = 1;
        run(rig, witness, seconds, &desc);
        berth_data_destroy(output.data);
    }
}

static const berth_task_desc a_millisecond = {.cost.seconds = MILLISECOND};

/* Scenario: outliers poison a stored model. The stall comes at each stage of learning in turn. */
TEST(one_stall_does_not_turn_work_away_from_a_device, ON_FOUR)
{
    for (int stalled_round = 0; stalled_round < 4; stalled_round++) {
        test_note("with the stall in round %d", stalled_round);
        START(rig, .window = 512);
        let_hints_be_wrong(rig);
        struct witness before = {0}, after = {0};
        for (int round = 0; round <= stalled_round; round++) {
            if (round == stalled_round)
                EXPECT_OK(berth_sim_stall_device(rig->machine, 2, 0.1));
            run_independent(rig, &before, 32, MILLISECOND, (berth_task_desc){0});
            EXPECT((finish(rig) > 0.1) == (round == stalled_round));
        }
        EXPECT_AT_MOST((uint64_t)(before.expected / MILLISECOND), 1);
        run_independent(rig, &after, 4000, MILLISECOND, (berth_task_desc){0});
        finish(rig);
        for (int device = 0; device < DEVICES; device++)
            EXPECT_WITHIN(after.ran[device], 800, 1200);
        EXPECT_WITHIN(after.expected, 0.7 * MILLISECOND, 1.4 * MILLISECOND);
    }
}

TEST(a_stalled_device_sheds_its_ready_tasks, ON_FOUR)
{
    START(rig);
    struct witness witness = {0};
    EXPECT_OK(berth_sim_stall_device(rig->machine, 2, 0.2));
    run_independent(rig, &witness, 400, 0, a_millisecond);
    EXPECT_WITHIN(finish(rig), 0.2, 0.24);
    EXPECT_AT_MOST(witness.ran[2], 40);
}

TEST(a_device_that_is_busy_with_its_own_tasks_gets_few_others, ON_FOUR)
{
    START(rig);
    struct witness own = {0}, others = {0};
    berth_task_desc on_first = {.on = berth_exec_device(0), .cost.seconds = MILLISECOND};
    run_independent(rig, &own, 100, 0, on_first);
    run_independent(rig, &others, 300, 0, a_millisecond);
    EXPECT_WITHIN(finish(rig), 0.1, 0.115);
    EXPECT_EQ(own.ran[0], 100);
}

TEST(timing_corrects_a_missing_or_wrong_hint, ON_H100X1 | ON_H100X8 | ON_EVERY_REAL)
{
    START(rig);
    let_hints_be_wrong(rig);
    struct witness unhinted = {0}, misleading = {0}, larger = {0};
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 0).data;
    berth_data *large = new_array_of(rig, "large", 4 * BYTES);
    for (int round = 0; round < 6; round++) {
        RUN_FOR(rig, &unhinted, 4 * MILLISECOND, BERTH_DEPS(berth_update(x)));
        RUN_FOR(rig, &misleading, MILLISECOND, .kind = &other, BERTH_DEPS(berth_update(x)),
                .cost.seconds = 50 * MILLISECOND);
        finish(rig);
        RUN_FOR(rig, &larger, 2 * MILLISECOND, BERTH_DEPS(berth_write(large)));
        finish(rig);
    }
    EXPECT_VALUE(x, 12);
    /* A real GPU may have other users, so there the bounds are loose. */
    double slack = rig_is_real(rig) ? 8 : 1.1;
    EXPECT_WITHIN(unhinted.expected / MILLISECOND, 4 * 0.9, 4 * slack);
    EXPECT_WITHIN(misleading.expected / MILLISECOND, 0.9, slack);
    EXPECT_WITHIN(larger.expected / MILLISECOND, 2 * 0.9, 2 * slack);
}

TEST(kernels_that_share_a_device_are_charged_their_own_parts, ON_H100X1)
{
    START(rig, .window = 64);
    let_hints_be_wrong(rig);
    struct witness slow = {0}, quick = {0};
    for (int i = 0; i < 150; i++) {
        run_independent(rig, &slow, 1, 2 * MILLISECOND, (berth_task_desc){0});
        run_independent(rig, &quick, 2, 0.2 * MILLISECOND, (berth_task_desc){.kind = &other});
    }
    finish(rig);
    EXPECT_WITHIN(slow.expected / MILLISECOND, 1.6, 2.5);
    EXPECT_WITHIN(quick.expected / MILLISECOND, 0.16, 0.25);
}

TEST(a_chain_stays_with_its_datum, ON_FOUR | ON_H100X8_THREADED | ON_CUDA_SPLIT)
{
    START(rig);
    struct witness witness = {0};
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 0).data;
    for (int i = 0; i < 100; i++)
        RUN(rig, &witness, BERTH_DEPS(berth_update(x)), .cost.seconds = 0.2 * MILLISECOND);
    EXPECT_VALUE(x, 100);
    EXPECT_EQ(rig_counters(rig).devices_used, 1);
}

TEST(chains_that_start_on_one_device_spread_out, ON_FOUR | ON_CUDA_SPLIT)
{
    START(rig);
    struct witness witness = {0};
    berth_data *chains[DEVICES];
    for (int chain = 0; chain < DEVICES; chain++) {
        chains[chain] = new_array(rig, "chain");
        ADD(rig, 0, BERTH_DEPS(berth_write(chains[chain])), .on = berth_exec_device(0));
    }
    finish(rig);
    for (int i = 0; i < 50 * DEVICES; i++)
        RUN(rig, &witness, BERTH_DEPS(berth_update(chains[i % DEVICES])),
            .cost.seconds = MILLISECOND);
    double seconds = finish(rig);
    EXPECT_AT_LEAST(rig_counters(rig).devices_used, 2);
    if (rig_is_stepped(rig)) {
        EXPECT_WITHIN(seconds, 0.05, 0.06);
        EXPECT_AT_MOST(rig_counters(rig).copies, 3 * (uint64_t)DEVICES);
    }
    for (int chain = 0; chain < DEVICES; chain++)
        EXPECT_VALUE(chains[chain], 50);
}

TEST(a_task_goes_to_the_bulk_of_its_inputs, ON_FOUR | ON_CUDA_SPLIT)
{
    START(rig);
    berth_data *small = new_array(rig, "small"), *large = new_array_of(rig, "large", MIB);
    ADD(rig, 1, BERTH_DEPS(berth_write(small)), .on = berth_exec_device(1));
    ADD(rig, 2, BERTH_DEPS(berth_write(large)), .on = berth_exec_device(3));
    finish(rig);
    EXPECT_OK(BERTH_SUBMIT(
        rig->context, .kind = &idle_kind,
        BERTH_DEPS(berth_read(small), berth_read(large), berth_write(new_array(rig, "result")))));
    finish(rig);
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(counters.bytes_peer + counters.bytes_up, BYTES);
    EXPECT_EQ(counters.devices_used, 2);
}

enum {
    TILES = 64,
    STEPS = 30,
    TILE_WORDS = 16384
};

static const double TILE_SECONDS = 0.1 * MILLISECOND;

static berth_data *new_tile(struct rig *rig)
{
    return new_array_of(rig, "tile", TILE_WORDS * sizeof(uint32_t));
}

static void sweep_a_ring(struct rig *rig, berth_data *const *now, berth_data *const *next)
{
    const berth_box head = {.rank = 1, .extent = {1}};
    const berth_box tail = {.rank = 1, .origin = {TILE_WORDS - 1}, .extent = {1}};
    for (int i = 0; i < TILES; i++)
        EXPECT_OK(
            BERTH_SUBMIT(rig->context, .kind = &idle_kind, .cost.seconds = TILE_SECONDS,
                         BERTH_DEPS(berth_read(now[i]), berth_write(next[i]),
                                    berth_within(berth_read(now[(i + TILES - 1) % TILES]), &tail),
                                    berth_within(berth_read(now[(i + 1) % TILES]), &head))));
}

static void expect_tiles_to_stay_together(struct rig *rig, bool waits, bool fresh)
{
    START(rig);
    berth_data *rows[2][TILES];
    for (int i = 0; i < TILES; i++) {
        struct memory home = caller_allocate(rig, MEMORY_PINNED, 0, TILE_WORDS);
        rows[0][i] = WRAP_MEMORY(rig, home, .write_back = BERTH_OFF).data;
        rows[1][i] = new_tile(rig);
    }
    double seconds = 0;
    for (int step = 0; step < STEPS; step++) {
        berth_data **now = rows[step % 2];
        sweep_a_ring(rig, now, rows[1 - step % 2]);
        for (int i = 0; fresh && i < TILES; i++) {
            berth_data_destroy(now[i]);
            now[i] = new_tile(rig);
        }
        seconds += waits || step == STEPS - 1 ? finish(rig) : 0;
    }
    double ideal = STEPS * TILES * TILE_SECONDS / DEVICES;
    EXPECT_WITHIN(seconds, ideal, 1.25 * ideal);

    /* With four runs of tiles, eight words cross between devices at each step. */
    berth_counters counters = rig_counters(rig);
    EXPECT_AT_MOST(counters.bytes_peer + counters.bytes_down,
                   sizeof(uint32_t) * 2 * DEVICES * STEPS);
}

TEST(neighbouring_tiles_of_a_stencil_stay_together, ON_FOUR)
{
    expect_tiles_to_stay_together(rig, false, false);
}

TEST(tiles_stay_together_with_a_wait_after_each_step, ON_FOUR)
{
    expect_tiles_to_stay_together(rig, true, false);
}

TEST(tiles_stay_together_with_fresh_outputs_at_each_step, ON_H100X8)
{
    expect_tiles_to_stay_together(rig, false, true);
}

TEST(readers_of_one_datum_spread_evenly, ON_FOUR)
{
    START(rig);
    struct witness witness = {0};
    berth_data *shared = new_array(rig, "shared");
    ADD(rig, 1, BERTH_DEPS(berth_write(shared)), .on = berth_exec_device(1));
    finish(rig);
    for (int i = 0; i < 6 * DEVICES; i++)
        RUN(rig, &witness, BERTH_DEPS(berth_read(shared), berth_write(new_array(rig, "output"))),
            .cost.seconds = MILLISECOND);
    finish(rig);
    for (int device = 0; device < DEVICES; device++)
        EXPECT_WITHIN(witness.ran[device], 5, 7);
}

/* Makes a datum on one device, and reads it on the last. Returns a token that says when. */
static berth_data *pass_to_last_device(struct rig *rig, int from, double seconds)
{
    berth_data *parcel = new_array_of(rig, "parcel", MIB), *arrived = new_token(rig);
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(from),
                           BERTH_DEPS(berth_write(parcel)), .cost.seconds = seconds));
    EXPECT_OK(BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = berth_exec_device(DEVICES - 1),
                           BERTH_DEPS(berth_read(parcel), berth_write(arrived))));
    return arrived;
}

TEST(a_copy_from_a_slow_kernel_holds_up_neither_other_copies_nor_a_fence, ON_H100X8)
{
    START(rig);
    double begun = berth_machine_now(rig->machine);
    pass_to_last_device(rig, 0, VERY_SLOW);
    EXPECT_OK(berth_data_wait(pass_to_last_device(rig, 1, MILLISECOND)));
    EXPECT_OK(berth_context_fence(rig->context, caller_stream(rig, 0)));
    EXPECT_WITHIN(berth_machine_now(rig->machine) - begun, MILLISECOND, VERY_SLOW / 2);
}

TEST(a_device_with_no_room_is_passed_over, ON_FOUR | ON_CUDA_SPLIT)
{
    START(rig, .device_budget = 4 * MIB);
    void *address;
    EXPECT_OK(berth_data_keep(new_array_of(rig, "kept", 4 * MIB), berth_place_device(0), &address));
    struct witness witness = {0};
    run_independent(rig, &witness, 60, 0, a_millisecond);
    finish(rig);
    EXPECT_EQ(witness.ran[0], 0);
    EXPECT_EQ(witness.ran[1] + witness.ran[2] + witness.ran[3], 60);
}

TEST(an_idle_device_with_room_is_preferred_to_one_that_must_evict, ON_FOUR | ON_CUDA_SPLIT)
{
    START(rig, .device_budget = 4 * MIB);
    for (int device = 0; device < DEVICES - 1; device++)
        ADD(rig, 1, BERTH_DEPS(berth_write(new_array_of(rig, "filler", 4 * MIB))),
            .on = berth_exec_device(device));
    finish(rig);
    struct witness witness = {0};
    RUN(rig, &witness, BERTH_DEPS(berth_write(new_array_of(rig, "newcomer", MIB))));
    finish(rig);
    EXPECT_EQ(witness.ran[DEVICES - 1], 1);
    EXPECT_EQ(rig_counters(rig).evictions, 0);
}

TEST(only_a_hybrid_kind_shares_its_tasks_with_the_cpus, ON_H100X1)
{
    START(rig);
    struct witness on_gpu = {0}, on_both = {0};
    run_independent(rig, &on_gpu, 100, 0, a_millisecond);
    EXPECT_WITHIN(finish(rig), 0.1, 0.11);
    EXPECT_EQ(on_gpu.ran[HOST], 0);

    run_independent(rig, &on_both, 100, 0,
                    (berth_task_desc){.kind = &hybrid, .cost.seconds = MILLISECOND});
    EXPECT_WITHIN(finish(rig), 0.02, 0.024);
}

TEST(a_hybrid_task_weighs_arithmetic_against_copies, ON_H100X1 | ON_H100X8 | ON_EVERY_REAL)
{
    START(rig);
    struct witness light = {0}, heavy = {0};
    struct memory home = filled_memory(rig, MEMORY_PINNED, WORDS_IN(4 * MIB), 0);
    berth_data *x = WRAP_MEMORY(rig, home, 0).data;
    RUN(rig, &light, .kind = &hybrid, BERTH_DEPS(berth_update(x)), .cost.flops = 1e3,
        .scratch_bytes = 64);
    finish(rig);
    EXPECT_EQ(light.ran[HOST], 1);
    EXPECT_EQ(rig_counters(rig).copies, 0);

    RUN(rig, &heavy, .kind = &hybrid, BERTH_DEPS(berth_update(x)), .cost.flops = 1e9);
    finish(rig);
    EXPECT_EQ(heavy.ran[HOST], 0);
    EXPECT_MEMORY(rig, home, 2);
}

TEST(an_unhinted_hybrid_kind_is_tried_on_a_cpu_and_kept_there_if_quicker, ON_H100X1)
{
    START(rig);
    let_hints_be_wrong(rig);
    struct witness witness = {0};
    for (int i = 0; i < 40; i++) {
        struct memory home = filled_memory(rig, MEMORY_PINNED, WORDS_IN(MIB), 0);
        berth_data *x = WRAP_MEMORY(rig, home, 0).data;
        RUN_FOR(rig, &witness, 5e-6, .kind = &hybrid, BERTH_DEPS(berth_update(x)));
        finish(rig);
        EXPECT_MEMORY(rig, home, 1);
        if (i == 0)
            EXPECT_EQ(witness.ran[HOST], 0);
    }
    EXPECT_AT_LEAST(witness.ran[HOST], 30);
}

TEST(a_hybrid_task_that_fits_no_device_runs_on_the_host, ON_GPUS)
{
    START(rig, .device_budget = MIB);
    struct witness witness = {0};
    berth_data *x = new_array_of(rig, "x", 2 * MIB);
    EXPECT_ERROR(SUBMIT_ADD(rig, 1, BERTH_DEPS(berth_write(x))), BERTH_ERROR_OUT_OF_MEMORY,
                 "never fit");
    RUN(rig, &witness, .kind = &hybrid, BERTH_DEPS(berth_write(x)));
    EXPECT_VALUE(x, 1);
    EXPECT_EQ(witness.ran[HOST], 1);
}

TEST(a_hybrid_task_that_names_a_place_stays_on_a_device, ON_GPUS)
{
    START(rig);
    struct witness witness = {0};
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 0).data;
    for (int i = 0; i < 20; i++)
        RUN(rig, &witness, .kind = &hybrid, .cost.seconds = 0.1 * MILLISECOND,
            BERTH_DEPS(berth_at(berth_update(x), berth_place_auto())));
    EXPECT_VALUE(x, 20);
    EXPECT_EQ(witness.ran[HOST], 0);
}

TEST(hybrid_tasks_update_and_reduce_from_both_sides, ON_GPUS)
{
    enum {
        CHAINS = 24,
        ROUNDS = 4
    };
    START(rig);
    struct witness updates = {0}, contributions = {0};
    berth_data *chains[CHAINS], *sum = new_array(rig, "sum");
    EXPECT_OK(berth_data_reduce_by(sum, BERTH_REDUCE_SUM, BERTH_UINT32));
    for (int i = 0; i < CHAINS; i++)
        chains[i] = wrap_array(rig, i % 2 ? MEMORY_PINNED : MEMORY_PAGEABLE, 0).data;
    for (int i = 0; i < CHAINS * ROUNDS; i++)
        RUN(rig, &updates, .kind = &hybrid, BERTH_DEPS(berth_update(chains[i % CHAINS])),
            .cost.seconds = 0.2 * MILLISECOND);
    finish(rig);
    for (int i = 0; i < CHAINS; i++)
        RUN(rig, &contributions, .kind = &hybrid, BERTH_DEPS(berth_reduce(sum)),
            .cost.seconds = 0.2 * MILLISECOND);
    EXPECT_VALUE(sum, CHAINS);
    for (int i = 0; i < CHAINS; i++)
        EXPECT_VALUE(chains[i], ROUNDS);
    if (rig_is_stepped(rig)) {
        EXPECT_WITHIN(updates.ran[HOST], 1, CHAINS * ROUNDS - 1);
        EXPECT_WITHIN(contributions.ran[HOST], 1, CHAINS - 1);
    }
}

TEST(a_hybrid_task_that_fails_on_the_host_says_so, ON_H100X1)
{
    static const berth_kind kind = JOB_KIND("either", .status_word = BERTH_ON, .hybrid = BERTH_ON);
    struct memory home = filled_memory(rig, MEMORY_PINNED, WORDS_IN(4 * MIB), 0);
    berth_data *x = WRAP_MEMORY(rig, home, 0).data;
    SUBMIT_LATE_FAILURE(rig, .kind = &kind, BERTH_DEPS(berth_update(x)), .cost.flops = 1e3);
    EXPECT_ERROR(berth_context_wait(rig->context), BERTH_ERROR_TASK, "on the host", "word 42");
    ADD(rig, 1, BERTH_DEPS(berth_write(x)));
}

TEST(a_bad_hybrid_switch_is_refused, ON_NONE | ON_H100X1)
{
    berth_kind kind = idle_kind;
    kind.hybrid = 7;
    EXPECT_ERROR(BERTH_SUBMIT(rig->context, .kind = &kind), BERTH_ERROR_INVALID, "`hybrid` is 7");
}
