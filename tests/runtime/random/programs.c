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
    TASKS_REDONE_PER_STEP = 6, /* cost about as much as one that is drawn */
    MOST_FOR_A_FULL_CENSUS = 3000
};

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
    start_context(program, desc);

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
    program_begin(program, rig, census, seed);
    program->verbose = verbose;
    draw_character(program, seed);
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
