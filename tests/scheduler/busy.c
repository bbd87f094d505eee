/* Adding up the time during which a device was busy. */
#include "scheduler/trace/busy.h"

#include "support/random.h"
#include "tests/fixtures/runner.h"

#include <math.h>
#include <string.h>

TEST(periods_that_overlap_and_come_out_of_order_count_once, ON_NONE)
{
    (void)rig;
    enum {
        TICKS = 200000
    };
    static struct busy_time time;
    static char covered[TICKS + 300];
    uint64_t random = 1;
    for (uint64_t now = 0; now < TICKS; now += 20) {
        uint64_t begin = now + random_below(&random, 200);
        uint64_t length = random_below(&random, 30);
        busy_add(&time, (double)begin, (double)(begin + length));
        memset(covered + begin, 1, length);
    }
    uint64_t expected = 0;
    for (size_t tick = 0; tick < sizeof covered; tick++)
        expected += covered[tick] != 0;
    EXPECT_EQ(llround(busy_seconds(&time)), expected);

    busy_add(&time, 0, sizeof covered);
    EXPECT_EQ(llround(busy_seconds(&time)), sizeof covered);
}
