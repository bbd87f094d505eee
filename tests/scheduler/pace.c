/* Telling how fast launches are. */
#include "scheduler/pace.h"
#include "tests/fixtures/runner.h"

static void note_batches(struct pace *pace, int count, double seconds)
{
    while (count--)
        pace_note_launches(pace, seconds);
}

TEST(only_a_run_of_slow_launches_calls_for_a_crew, ON_NONE)
{
    (void)rig;
    struct pace pace = {0};
    note_batches(&pace, 2, 0.1); /* as when a library is loaded */
    note_batches(&pace, 2, 4e-6);
    note_batches(&pace, 7, 12e-6);
    EXPECT(!pace.shares);
    note_batches(&pace, 1, 12e-6);
    EXPECT(pace.shares);
    note_batches(&pace, 7, 4e-6);
    note_batches(&pace, 100, 0);
    EXPECT(pace.shares);
    note_batches(&pace, 1, 4e-6);
    EXPECT(!pace.shares);
}
