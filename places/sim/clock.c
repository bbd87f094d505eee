#include "places/sim/clock.h"

#include <stdlib.h>

bool sim_clock_widen(struct clock *clock, uint32_t width)
{
    if (width <= clock->width)
        return true;
    uint64_t *counts = realloc(clock->counts, width * sizeof *counts);
    if (!counts)
        return false;
    clock->counts = counts;
    while (clock->width < width)
        counts[clock->width++] = 0;
    return true;
}

void sim_clock_raise(struct clock *clock, uint32_t index, uint64_t count)
{
    if (clock->counts[index] < count)
        clock->counts[index] = count;
}

void sim_clock_join(struct clock *clock, const struct clock *other)
{
    for (uint32_t index = 0; index < other->width; index++)
        sim_clock_raise(clock, index, other->counts[index]);
}

void sim_clock_reset(struct clock *clock)
{
    for (uint32_t index = 0; index < clock->width; index++)
        clock->counts[index] = 0;
}
