/* The random programs, on ranks that are threads. */
#include "tests/fixtures/troupe.h"
#include "tests/runtime/ranks/random/spread.h"

#include <errno.h>
#include <inttypes.h>

enum {
    ON_SOME = ON_TROUPES | ON_PCIEX4
};

static void announce(struct rig *rig, uint64_t seed)
{
    if (rig->world->rank == 0)
        test_note("To see this program's steps: BERTH_TEST_BACKENDS=%s BERTH_TEST_SEED=%" PRIu64
                  " %s '*_%d_*'",
                  backend_name(rig->backend), seed, program_invocation_name, rig->world->ranks);
}

static void run_programs(struct rig *rig)
{
    run_spread_programs(rig, rig->world->ranks == 3, announce);
}

TEST(random_programs_on_1_rank_equal_a_serial_run, ON_SOME)
{
    troupe_perform(rig->backend, 1, run_programs);
}

TEST(random_programs_on_2_ranks_equal_a_serial_run, ON_SOME)
{
    troupe_perform(rig->backend, 2, run_programs);
}

TEST(random_programs_on_3_ranks_equal_a_serial_run, ON_SOME)
{
    troupe_perform(rig->backend, 3, run_programs);
}

TEST(random_programs_on_4_ranks_equal_a_serial_run, ON_SOME)
{
    troupe_perform(rig->backend, 4, run_programs);
}
