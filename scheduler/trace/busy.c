#include "scheduler/trace/busy.h"

#include <math.h>
#include <string.h>

static void replace(struct busy_time *time, unsigned first, unsigned after, unsigned by_count)
{
    memmove(&time->spells[first + by_count], &time->spells[after],
            (time->count - after) * sizeof(struct spell));
    time->count = time->count - (after - first) + by_count;
}

/* Pairs off the older half, so the older a spell, the coarser it is. */
static void coarsen(struct busy_time *time)
{
    for (size_t pair = 0; pair < MOST_SPELLS / 4; pair++) {
        const struct spell *two = &time->spells[2 * pair];
        time->spells[pair] = (struct spell){two[0].begin, two[1].end, two[0].busy + two[1].busy};
    }
    replace(time, 0, MOST_SPELLS / 2, MOST_SPELLS / 4);
}

void busy_add(struct busy_time *time, double begin, double end)
{
    if (end <= begin)
        return;
    if (time->count == MOST_SPELLS)
        coarsen(time);
    unsigned after = time->count;
    while (after && time->spells[after - 1].begin > end)
        after--;

    struct spell joined = {begin, end, end - begin};
    unsigned first = after;
    for (; first && time->spells[first - 1].end >= begin; first--) {
        const struct spell *other = &time->spells[first - 1];
        double shared = fmin(other->end, end) - fmax(other->begin, begin);
        joined.busy += other->busy * (1 - shared / (other->end - other->begin));
        joined.begin = fmin(joined.begin, other->begin);
        joined.end = fmax(joined.end, other->end);
    }
    replace(time, first, after, 1);
    time->spells[first] = joined;
}

double busy_seconds(const struct busy_time *time)
{
    double seconds = 0;
    for (unsigned index = 0; index < time->count; index++)
        seconds += time->spells[index].busy;
    return seconds;
}
