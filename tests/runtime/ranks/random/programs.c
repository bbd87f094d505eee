/* Seeded random programs on several ranks must equal a serial run, and move the bytes that the
 * owners imply. BERTH_TEST_PROGRAMS, BERTH_TEST_FIRST and BERTH_TEST_SEED are as for one rank. */
#include "support/bits.h"
#include "tests/fixtures/heap_spy.h"
#include "tests/runtime/ranks/random/spread.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    USUAL_PROGRAMS = 10,
    LONG_RUN = 100,
    SEEDS_PER_WORLD = 1000000,
    MOST_FOR_ALL_FEATURES = 1000
};

/* The model counts tasks as if there were one rank. */
static void step_wait_for_all(struct program *program)
{
    program->has_lost_count = true;
    step_wait_on_context(program);
}

static void step_wait(struct program *program)
{
    bool on_all = one_in(program, 3);
    feature_if(program, on_all ? FEATURE_CONTEXT_WAIT : FEATURE_DATUM_WAIT, draw_whole(program));
    (on_all ? step_wait_for_all : step_wait_on_datum)(program);
}

static const struct choice steps[] = {
    {{110, 300}, step_submit_anywhere},
    {{8, 12}, step_fold_anywhere},
    {{2, 4}, step_change_reducer},
    {{8, 12}, step_fill_or_copy},
    {{8, 12}, step_ship_a_box},
    {{3, 3}, step_resize_owned},
    {{10, 16}, step_pass_a_list},
    {{10, 12}, step_define_owned},
    {{6, 3}, step_give_up},
    {{4, 6}, step_discard_everywhere},
    {{10, 6}, step_gather},
    {{8, 1}, step_lend_everywhere},
    {{8, 1}, step_wait},
    {{6, 4}, step_prefetch},
    {{4, 1}, step_keep_or_let_go},
    {{1, 0}, step_trim},
};

static void check_traffic(struct spread *spread, bool has_tight_copy_budget)
{
    struct program *program = &spread->program;
    struct rig *rig = program->rig;
    step_wait_for_all(program);
    berth_counters counters = rig_counters(rig);
    EXPECT_EQ(rig->world->sum(rig, counters.bytes_sent),
              rig->world->sum(rig, counters.bytes_received));
    feature_if(program, FEATURE_EVICTION, rig->world->sum(rig, counters.evictions) > 0);
    if (spread->is_blurred)
        return;
    if (has_tight_copy_budget) {
        EXPECT_AT_LEAST(counters.bytes_received, spread->bytes_due);
        feature_if(program, FEATURE_DROPPED_COPY,
                   rig->world->sum(rig, counters.bytes_received - spread->bytes_due) > 0);
    } else {
        EXPECT_EQ(counters.bytes_received, spread->bytes_due);
        feature_if(program, FEATURE_COUNTED_BYTES, rig->world->sum(rig, spread->bytes_due) > 0);
    }
}

static void run_steps(struct spread *spread)
{
    struct program *program = &spread->program;
    berth_context_desc desc = draw_context(program);
    uint32_t bulk = spread->has_bulky_data ? MAX_BULKY_BYTES : 0;
    if (desc.device_budget > 0) {
        uint32_t more = bulk + draw(program, 2 * bulk + 1);
        program->task_room += more;
        desc.device_budget += more;
    }
    if (one_in(program, 8))
        desc.window = 1;
    if (one_in(program, 3))
        desc.copy_budget = 1 + draw(program, 3 * (MAX_SMALL_BYTES + bulk));
    narrate(program, "window %" PRIu64 ", copy budget %" PRIu64, desc.window, desc.copy_budget);
    feature_if(program, FEATURE_WINDOW_OF_ONE, desc.window == 1);
    start_context(program, desc);

    for (unsigned count = 2 + draw(program, 8); count > 0; count--)
        step_define_owned(program);
    unsigned length = 1 + draw(program, MAX_STEPS);
    while (program->step++ < length && has_digests_left(program)) {
        take_one_of(program, steps, COUNT_OF(steps));
        EXPECT_OK(berth_sim_check(program->rig->machine));
    }
    if (desc.device_budget > 0)
        EXPECT_AT_MOST(rig_counters(program->rig).peak_device_bytes, desc.device_budget);
    if (!one_in(program, 4))
        check_traffic(spread, desc.copy_budget > 0);
    destroy_context(program);
}

/* Returns the features that it had. */
static uint64_t run_program(struct rig *rig, uint64_t seed, bool verbose)
{
    struct census census = {0};
    struct spread *spread = calloc(1, sizeof *spread);
    EXPECT(spread);
    spread->rank = rig->world->rank;
    spread->ranks = rig->world->ranks;
    rig_reset(rig, seed * (uint64_t)spread->ranks + (uint64_t)spread->rank);

    struct program *program = &spread->program;
    program_begin(program, rig, &census, seed);
    program->verbose = verbose && spread->rank == 0;
    program->has_failures = one_in(program, 3);
    program->has_folds = one_in(program, 2);
    program->runs_ahead = one_in(program, 4);
    spread->has_bulky_data = one_in(program, 2);
    run_steps(spread);
    uint64_t features = spread->features;
    free(spread);
    return features;
}

static const char *find_gap(const struct rig *rig, uint64_t features)
{
#define AS_NAME(name) #name,
    static const char *const names[] = {EACH_FEATURE(AS_NAME)};
    if (rig->devices == 0)
        features |= BIT(FEATURE_PINNED) | BIT(FEATURE_MANAGED) | BIT(FEATURE_ON_DEVICE) |
                    BIT(FEATURE_DEVICE_TASK) | BIT(FEATURE_EVICTION);
    unsigned first = (unsigned)__builtin_ctzll(~features);
    return rig->world->ranks > 1 && first < FEATURES ? names[first] : NULL;
}

void run_spread_programs(struct rig *rig, bool thorough, void (*announce)(struct rig *, uint64_t))
{
    heap_watch(false);
    uint64_t only = number_from_environment("BERTH_TEST_SEED", 0);
    if (only > 0) {
        run_program(rig, only, true);
        return;
    }
    uint64_t count = number_from_environment("BERTH_TEST_PROGRAMS", scaled(USUAL_PROGRAMS));
    uint64_t world = (uint64_t)rig->world->ranks * BACKEND_COUNT + __builtin_ctz(rig->backend);
    uint64_t first = 1 + SEEDS_PER_WORLD * world + number_from_environment("BERTH_TEST_FIRST", 0);

    bool takes_census = count >= (thorough ? USUAL_PROGRAMS : LONG_RUN);
    uint64_t features = 0;
    for (uint64_t done = 0; done < count || (takes_census && find_gap(rig, features)); done++) {
        if (done >= count && done >= MOST_FOR_ALL_FEATURES)
            FAIL_TEST("%" PRIu64 " programs never drew %s", done, find_gap(rig, features));
        announce(rig, first + done);
        features |= run_program(rig, first + done, false);
    }
}
