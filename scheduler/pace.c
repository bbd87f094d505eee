#include "scheduler/pace.h"

#include "support/random.h"

static const double LONGEST_BRIEF_HINT = 10e-6;
static const double LONGEST_LAG = 60e-6;
static const double SLOW_LAUNCH = 8e-6; /* twice a bare kernel's */

enum {
    SHORTEST_RUN = 64,
    MOST_SETBACKS = 6,
    FORGIVING_RUNS = 16,
    CONVINCING_SAMPLES = 8,
    BATCHES_PER_SAMPLE = 8
};

static uint64_t kind_bit(const berth_task *task)
{
    uintptr_t code = task->kernel ? (uintptr_t)task->kernel->function : (uintptr_t)task->body;
    return BIT(code * GOLDEN_RATIO >> 58);
}

static uint64_t run_needed(const struct pace *pace)
{
    return (uint64_t)SHORTEST_RUN << pace->setbacks;
}

bool pace_is_brief(const struct pace *pace, const berth_task *task)
{
    return !pace->shares && pace->run >= run_needed(pace) && task->seconds <= LONGEST_BRIEF_HINT &&
           (pace->kinds & kind_bit(task));
}

void pace_note_retired(struct pace *pace, const berth_task *task)
{
    if (task->tick > pace->run_start) {
        pace->kinds |= kind_bit(task);
        pace->run++;
    }
}

void pace_note_lag(struct pace *pace, double seconds, uint64_t tick)
{
    if (seconds <= LONGEST_LAG)
        return;
    unsigned setbacks = pace->setbacks;
    if (pace->run >= FORGIVING_RUNS * run_needed(pace))
        setbacks = 0;
    else if (pace->run >= run_needed(pace) && setbacks < MOST_SETBACKS)
        setbacks++;
    pace->kinds = pace->run = pace->burst = 0;
    pace->run_start = tick;
    pace->setbacks = setbacks;
}

void pace_note_launch(struct pace *pace, double seconds)
{
    if (!pace->adapts || seconds <= 0)
        return;
    if (seconds > SLOW_LAUNCH)
        pace->slow_launches += pace->slow_launches < CONVINCING_SAMPLES;
    else
        pace->slow_launches -= pace->slow_launches > 0;
    if (pace->slow_launches == 0 || pace->slow_launches == CONVINCING_SAMPLES)
        pace->shares = pace->slow_launches;
}

bool pace_wants_sample(struct pace *pace)
{
    return pace->adapts && ++pace->shared_batches % BATCHES_PER_SAMPLE == 0;
}
