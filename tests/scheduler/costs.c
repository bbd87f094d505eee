/* The table of timings. */
#include "tests/scheduler/costs.h"

#include "scheduler/costs.h"
#include "scheduler/placement.h"
#include "support/random.h"
#include "tests/fixtures/runner.h"

double expected_seconds(const berth_task *task)
{
    return placement_weight(task);
}

static const struct cost_class some_class = {.key = 77, .size = 8};

TEST(no_single_sample_inflates_an_estimate, ON_NONE)
{
    (void)rig;
    for (int outlier = 0; outlier < 12; outlier++) {
        struct costs costs = {0};
        for (int sample = 0; sample < 12; sample++) {
            costs_note(&costs, some_class, ON_HOST, sample == outlier ? 100 : 1);
            EXPECT(costs_estimate(&costs, some_class) == (sample ? 1 : 0));
        }
    }
}

TEST(an_estimate_follows_a_lasting_change_and_scales_with_size, ON_NONE)
{
    (void)rig;
    struct costs costs = {0};
    for (int sample = 0; sample < 8; sample++)
        costs_note(&costs, some_class, ON_HOST, sample < 5 ? 1 : 4);
    EXPECT(costs_estimate(&costs, some_class) == 4);
    EXPECT(costs_estimate(&costs, (struct cost_class){some_class.key, 12}) == 6);
}

TEST(every_devices_first_sample_is_dropped, ON_NONE)
{
    (void)rig;
    struct costs costs = {0};
    for (int device = 0; device < 8; device++)
        costs_note(&costs, some_class, device, 100);
    EXPECT(costs_estimate(&costs, some_class) == 0);
    costs_note(&costs, some_class, 3, 1);
    costs_note(&costs, some_class, 5, 1);
    EXPECT(costs_estimate(&costs, some_class) == 1);
}

TEST(endless_classes_neither_fill_the_table_nor_mix, ON_NONE)
{
    (void)rig;
    struct costs costs = {0};
    for (uint64_t index = 1; index <= 10 * (uint64_t)COST_SLOTS; index++) {
        struct cost_class fresh = {scramble(index), 1};
        EXPECT(costs_estimate(&costs, fresh) == 0);
        costs_note(&costs, fresh, ON_HOST, (double)index);
        costs_note(&costs, fresh, ON_HOST, (double)index);
        EXPECT(costs_estimate(&costs, fresh) == (double)index);
    }
}
