/* Signatures depend on addresses, so what automatic replay finds must not depend on them. */
#include "scheduler/replay/repeats.h"
#include "support/random.h"
#include "tests/fixtures/runner.h"

TEST(the_shortest_period_is_found_whatever_the_signatures, ON_NONE)
{
    enum {
        PERIOD = 9,
        BREAK = 2
    };
    (void)rig;
    static struct repeats repeats;
    uint64_t random = 1;
    for (int phase = 0; phase < 20000; phase++) {
        uint32_t pair[] = {(uint32_t)random_below(&random, UINT32_MAX) | 1,
                           (uint32_t)random_below(&random, UINT32_MAX) | 1};
        for (int position = 1; position <= 8 * PERIOD; position++)
            repeats_note(&repeats, position % PERIOD ? pair[position % PERIOD % 2] : BREAK);
        EXPECT_EQ(repeats.period, PERIOD);
    }
}
