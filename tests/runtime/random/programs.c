/* Seeded random programs must equal a serial run, with no race and no leak.
 *
 *   BERTH_TEST_PROGRAMS   how many to run on each back end
 *   BERTH_TEST_FIRST      how many to pass over, so that a long run tries new ones
 *   BERTH_TEST_SEED       runs that one program, and prints its steps */
#include "tests/fixtures/heap_spy.h"
#include "tests/fixtures/runner.h"
#include "tests/runtime/random/script.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    SEEDS_PER_BACKEND = 1000000,
    SEEDS_PER_MACHINE = 16, /* in a row have the same number of domains */
    SEEDS_PER_LARGE_PROGRAM = 20,
    SEEDS_PER_TRACED_PROGRAM = 7,
    MAX_LARGE_STEPS = 40,
    MAX_STEPS_AHEAD = 400,
    SEEDS_PER_UNBROKEN_PROGRAM = 160,
    LEAST_WINDOW_FOR_REPEATS = 24,
    TASKS_REDONE_PER_STEP = 6, /* cost about as much as one that is drawn */
    MOST_FOR_A_FULL_CENSUS = 3000
};

static const struct choice steps[] = {
    {{110, 400}, step_submit},
    {{8, 0}, step_submit_on_stream},
    {{10, 0}, step_begin_and_end},
    {{5, 2}, step_stagger},
    {{2, 1}, step_cancel},
    {{4, 8}, step_commute},
    {{4, 8}, step_reduce},
    {{2, 4}, step_change_reducer},
    {{8, 1}, step_acquire},
    {{8, 0}, step_acquire_on_stream},
    {{12, 16}, step_define},
    {{6, 6}, step_destroy},
    {{3, 0}, step_unwrap},
    {{4, 6}, step_discard},
    {{12, 8}, step_prefetch},
    {{12, 1}, step_keep_or_let_go},
    {{10, 10}, step_split},
    {{3, 3}, step_destroy_tiling},
    {{8, 16}, step_copy_box},
    {{3, 3}, step_resize},
    {{2, 1}, step_wait_on_context},
    {{4, 1}, step_wait_on_datum},
    {{3, 0}, step_wait_on_group},
    {{1, 1}, step_replace_group},
    {{3, 0}, step_fence},
    {{1, 0}, step_trim},
    {{4, 1}, step_squeeze},
    {{12, 4}, step_begin_famine},
    {{3, 6}, step_fill},
    {{3, 6}, step_copy},
};

static const struct choice replay_steps[] = {
    {{6, 6}, step_record},        {{20, 20}, step_launch},          {{6, 2}, step_loop},
    {{5, 5}, step_set_args},      {{1, 1}, step_destroy_recording}, {{3, 1}, step_cancel_launch},
    {{2, 1}, step_record_a_loop},
};

void take_one_of(struct program *program, const struct choice *choices, size_t count)
{
    bool style = program->runs_ahead;
    unsigned total = 0;
    for (size_t i = 0; i < count; i++)
        total += choices[i].weights[style];
    size_t chosen = 0;
    for (unsigned lot = draw(program, total); lot >= choices[chosen].weights[style]; chosen++)
        lot -= choices[chosen].weights[style];
    choices[chosen].take(program);
    famine_taint_tiles(program);
}

void take_a_step(struct program *program)
{
    if (program->has_recordings && one_in(program, 3))
        take_one_of(program, replay_steps, COUNT_OF(replay_steps));
    else
        take_one_of(program, steps, COUNT_OF(steps));
    if (berth_sim_check(program->rig->machine) != BERTH_OK)
        FAIL_TEST("the simulator objected during step %u", program->step);
}

/* Some of the machine's devices, in any order. */
static void draw_devices(struct program *program)
{
    struct rig *rig = program->rig;
    for (int device = 0; device < rig->devices; device++) {
        unsigned slot = draw(program, (uint32_t)device + 1);
        program->devices[device] = program->devices[slot];
        program->devices[slot] = device;
    }
    if (rig->devices > 0)
        program->device_count = 1 + draw(program, (uint32_t)rig->devices);
    for (unsigned i = 0; i < program->device_count; i++)
        narrate(program, "use device %d", program->devices[i]);

    /* A CUDA context belongs to the first part of a split GPU. */
    program->context_device = HOST;
    for (unsigned i = 0; i < program->device_count; i++)
        if (program->devices[i] % rig->split == 0)
            program->context_device = program->devices[i];
}

/* Room for a small datum or two, besides a large one or some blocks of composites. */
static void draw_tight_budget(struct program *program)
{
    uint64_t block;
    EXPECT_OK(berth_machine_granularity(program->rig->machine, &block));
    uint64_t bulk = program->has_composites ? block : 0;
    program->keep_room = one_in(program, 2) ? MAX_SMALL_BYTES + bulk : 0;
    program->task_room = MAX_SMALL_BYTES + 256 * draw(program, program->runs_ahead ? 32 : 12);
    if (program->has_large_data)
        program->task_room += one_in(program, 3) ? MAX_LARGE_BYTES / 2 : MAX_LARGE_BYTES;
    program->task_room += one_in(program, 4) ? 2 * bulk : bulk;
}

static berth_context_desc draw_context(struct program *program)
{
    draw_devices(program);
    berth_context_desc desc = {.devices = program->device_count > 0 ? program->devices : NULL,
                               .device_count = program->device_count};
    desc.workers = 1 + draw(program, 3);
    bool replays = program->has_recordings || program->repeats;
    if (one_in(program, replays ? 4 : 2))
        desc.window = 1 + draw(program, program->runs_ahead || replays ? 64 : 12);
    if (program->repeats == UNBROKEN_REPEATS)
        desc.window = 0;
    else if (program->repeats && desc.window > 0)
        desc.window += LEAST_WINDOW_FOR_REPEATS;
    program->small_window = (unsigned)desc.window;
    if (one_in(program, 2))
        desc.streams = 1 + draw(program, 3);
    program->task_room = program->keep_room = ROOMY;
    if (one_in(program, program->repeats ? 4 : 2)) {
        draw_tight_budget(program);
        /* Work goes into a graph only if its data fit all at once. */
        if (replays)
            program->task_room += MAX_SMALL_BYTES * draw(program, 4);
        desc.device_budget = program->task_room + program->keep_room;
    }
    narrate(program,
            "window %" PRIu64 ", streams %" PRIu64 ", workers %" PRIu64 ", budget %" PRIu64,
            desc.window, desc.streams, desc.workers, desc.device_budget);
    return desc;
}

static unsigned draw_length(struct program *program)
{
    if (program->has_large_data)
        return MAX_LARGE_STEPS - draw(program, MAX_LARGE_STEPS / 2);
    return 1 + draw(program, program->runs_ahead ? MAX_STEPS_AHEAD : MAX_STEPS);
}

static void run_steps(struct program *program, bool traced)
{
    struct rig *rig = program->rig;
    berth_context_desc desc = draw_context(program);
    if (traced)
        desc.trace = desc.dot = "/dev/null";
    rig_start(rig, desc);
    for (int group = 0; group < GROUPS; group++)
        EXPECT_OK(berth_group_create(rig->context, &program->groups[group]));
    EXPECT_OK(berth_data_create_token(rig->context, &program->gate.handle));
    for (int grid = 0; grid < GRIDS; grid++)
        draw_grid(program, &program->grids[grid]);

    /* Most of the heap's allocations come early, while the pools fill. */
    if (program->has_famines && one_in(program, 2))
        famine_begin(program);
    for (unsigned count = 1 + draw(program, program->runs_ahead ? 16 : 6); count > 0; count--)
        step_define(program);
    unsigned length = draw_length(program);
    unsigned repeats_at = program->repeats ? 1 + draw(program, (length + 1) / 2) : 0;
    while (program->step++ + program->tasks_redone / TASKS_REDONE_PER_STEP < length &&
           has_digests_left(program)) {
        if (program->step == repeats_at)
            step_repeat_by_hand(program);
        else
            take_a_step(program);
    }
    if (desc.device_budget > 0)
        EXPECT_AT_MOST(rig_counters(rig).peak_device_bytes, desc.device_budget);
    if (!program->has_loops_in_flight)
        EXPECT_EQ(rig_counters(rig).tasks_submitted, program->tasks);
    tally_pressure(program);
    tally_graphs(program);
    destroy_context(program);
}

/* A real machine is slow to make, so it serves for as long as its settings do. */
static void renew_machine(struct rig *rig, uint64_t seed, bool is_first)
{
    static uint64_t last_domains;
    berth_machine_desc desc = backend_describe(rig->backend);
    desc.sim_seed = seed;
    desc.domains = seed / SEEDS_PER_MACHINE % 2 + 1;
    if (rig_is_simulated(rig) || is_first || desc.domains != last_domains)
        rig_remake(rig, &desc);
    else
        rig_reset(rig, seed);
    last_domains = desc.domains;
}

static void draw_character(struct program *program, uint64_t seed)
{
    program->has_failures = one_in(program, 4);
    program->has_famines = one_in(program, 4);
    program->has_folds = one_in(program, 2);
    program->has_large_data = seed % SEEDS_PER_LARGE_PROGRAM == 0;
    program->has_tiles = one_in(program, program->has_large_data ? 4 : 2);
    program->runs_ahead = !program->has_large_data && one_in(program, 6);
    program->has_composites = program->has_large_data || one_in(program, 4);
    program->has_recordings = one_in(program, program->has_large_data ? 6 : 3);
    /* Repeats are dear, and only one machine's census waits for all that they can meet. */
    if (!program->has_recordings && !program->has_large_data &&
        one_in(program, program->rig->backend == ON_H100X1 ? 5 : 12))
        program->repeats = SHORT_REPEATS;
    program->has_tiles &= !program->repeats || one_in(program, 2);
    if (program->repeats || program->has_recordings)
        program->has_failures = one_in(program, program->repeats ? 2 : 3);
    if (seed % SEEDS_PER_UNBROKEN_PROGRAM == 1) {
        program->repeats = UNBROKEN_REPEATS;
        program->has_recordings = program->has_composites = program->has_famines = false;
    }
}

static bool would_replay(struct rig *rig, uint64_t seed)
{
    static struct program sketch;
    sketch.rig = rig;
    sketch.random = seed;
    sketch.repeats = NO_REPEATS;
    draw_character(&sketch, seed);
    return sketch.has_recordings || sketch.repeats;
}

/* A machine keeps some of what it allocates until it is destroyed. */
static void expect_no_heap_left(struct rig *rig)
{
    rig_close(rig);
    EXPECT_EQ(heap_use().live_bytes, 0);
    rig_open(rig, rig->backend);
}

static void run_program(struct rig *rig, struct census *census, uint64_t seed, bool verbose)
{
    renew_machine(rig, seed, census->programs++ == 0);
    test_note("To see this program's steps: BERTH_TEST_BACKENDS=%s BERTH_TEST_SEED=%" PRIu64 " %s",
              backend_name(rig->backend), seed, program_invocation_name);

    struct program *program = calloc(1, sizeof *program);
    EXPECT(program);
    program->rig = rig;
    program->census = census;
    program->random = seed;
    program->gate = (struct datum){.name = "gate", .contents = &program->contents[MAX_DATA]};
    program->verbose = verbose;
    draw_character(program, seed);
    program->seen_digests = caller_allocate(rig, MEMORY_PINNED, 0, MAX_DIGESTS);
    caller_store(rig, program->seen_digests, (const uint32_t[MAX_DIGESTS]){0});
    heap_watch(program->has_famines);
    run_steps(program, seed % SEEDS_PER_TRACED_PROGRAM == 0);
    if (program->has_famines && !rig_is_real(rig))
        expect_no_heap_left(rig);
    heap_watch(false);
    free(program);
}

TEST(random_programs_equal_a_serial_run, ON_EVERY_MACHINE)
{
    struct census census = {0};
    uint64_t only = number_from_environment("BERTH_TEST_SEED", 0);
    if (only > 0) {
        run_program(rig, &census, only, true);
        return;
    }
    uint64_t usual = rig_is_stepped(rig) ? 160 : rig->backend & ON_THREADED ? 50 : 150;
    uint64_t count = number_from_environment("BERTH_TEST_PROGRAMS", scaled(usual));
    uint64_t first = 1 + SEEDS_PER_BACKEND * (uint64_t)__builtin_ctz(rig->backend);
    first += number_from_environment("BERTH_TEST_FIRST", 0);
    while (census.programs < count)
        run_program(rig, &census, first + census.programs, false);

    /* A run that was not cut short goes on until it has drawn everything. */
    for (const char *gap; count >= usual && (gap = census_find_gap(&census, rig));) {
        if (census.programs >= MOST_FOR_A_FULL_CENSUS)
            FAIL_TEST("%" PRIu64 " programs never drew %s", census.programs, gap);
        /* The two sorts of program are each the cheaper way to fill their own gaps. */
        while (would_replay(rig, first + census.programs) != census_lacks_replay(&census, rig))
            first++;
        run_program(rig, &census, first + census.programs, false);
    }
}
