/* A vector clock: for each stream, by index, how many of its operations come before. */
#ifndef BERTH_PLACES_SIM_CLOCK_H
#define BERTH_PLACES_SIM_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

struct clock {
    uint64_t *counts;
    uint32_t width; /* counts beyond it are zero */
};

static inline uint64_t sim_clock_read(const struct clock *clock, uint32_t index)
{
    return index < clock->width ? clock->counts[index] : 0;
}

/* False, with the clock unchanged, if memory has run out. */
bool sim_clock_widen(struct clock *clock, uint32_t width);

/* Each needs a `clock` that is wide enough. */
void sim_clock_raise(struct clock *clock, uint32_t index, uint64_t count);
void sim_clock_join(struct clock *clock, const struct clock *other);

void sim_clock_reset(struct clock *clock);

#endif
