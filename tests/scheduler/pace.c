/* Telling how fast launches are. */
#include "scheduler/pace.h"
#include "tests/fixtures/runner.h"

static void note_launches(struct pace *pace, int count, double seconds)
{
    while (count--)
        pace_note_launch(pace, seconds);
}

TEST(only_a_run_of_slow_launches_calls_for_a_crew, ON_NONE)
{
    (void)rig;
    struct pace pace = {.adapts = true};
    note_launches(&pace, 2, 0.1); /* as when a library is loaded */
    note_launches(&pace, 2, 4e-6);
    note_launches(&pace, 7, 12e-6);
    EXPECT(!pace.shares);
    note_launches(&pace, 1, 12e-6);
    EXPECT(pace.shares);
    note_launches(&pace, 7, 4e-6);
    note_launches(&pace, 100, 0);
    EXPECT(pace.shares);
    note_launches(&pace, 1, 4e-6);
    EXPECT(!pace.shares);
}
