/* Tells how long a count has stood still, as far as whoever looks at it has seen. */
#ifndef BERTH_SUPPORT_LULL_H
#define BERTH_SUPPORT_LULL_H

#include <stdint.h>

/* When zeroed, it has seen a count of zero. */
struct lull {
    uint64_t count;
    double since;
};

static inline double lull_seconds(struct lull *lull, uint64_t count, double now)
{
    if (count != lull->count)
        *lull = (struct lull){count, now};
    return now - lull->since;
}

#endif
