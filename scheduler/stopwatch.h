/* Times a run of a device's launches now and then, with an event before and after each.
 *
 * Kernels in different streams share the device, so the time between a kernel's events says little
 * alone. Each instant of a run is divided among the kernels that were under way then, which gives
 * what each adds to the device's load. A whole run yields one sample for each class in it.
 *
 * It belongs to whoever has the dispatcher's role. A driver call that fails only loses the run. */
#ifndef BERTH_SCHEDULER_STOPWATCH_H
#define BERTH_SCHEDULER_STOPWATCH_H

#include "scheduler/costs.h"

struct gpu;
struct op;

enum {
    LAPS = 32
};

struct lap {
    CUevent events[2]; /* made at first use, and kept */
    struct cost_class category;
    float quickest; /* of its class, as far as was known */
    uint64_t tick;
    unsigned lane;
};

/* Ready when zeroed. */
struct stopwatch {
    unsigned count;       /* of laps in the present run */
    unsigned since;       /* launches since the last run */
    unsigned runs;        /* each doubles the pause before the next */
    uint64_t busy_lanes;  /* that had earlier launches in flight as the run began */
    uint64_t later_lanes; /* that were given more once it was full */
    atomic_bool ruined;
    struct lap laps[LAPS];
};

/* The lap that is to time a launch which is about to be issued, or null. */
struct lap *stopwatch_choose(struct gpu *gpu, const struct op *launch);

/* Call it without the lock, with the device current. `edge` is 0 before the launch and 1 after. */
void stopwatch_click(struct gpu *gpu, struct lap *lap, unsigned edge, CUstream stream);

/* If the run has finished, notes its samples, letting go of the lock. */
void stopwatch_read(struct gpu *gpu);

void stopwatch_close(struct gpu *gpu);

#endif
