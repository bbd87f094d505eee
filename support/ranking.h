/* A binary heap, greatest key first, from which any member can be removed. Each member has a
 * `place`, which is zero while it is in none. */
#ifndef BERTH_SUPPORT_RANKING_H
#define BERTH_SUPPORT_RANKING_H

#include <stdbool.h>
#include <stdint.h>

struct ranked {
    uint64_t key;
    uint32_t *place;
};

/* Empty when zeroed. */
struct ranking {
    struct ranked *entries; /* from index 1 */
    uint32_t count, capacity;
};

/* After this succeeds, the ranking can hold `count` members. */
bool ranking_reserve(struct ranking *ranking, uint64_t count);
void ranking_destroy(struct ranking *ranking);

void ranking_add(struct ranking *ranking, uint32_t *place, uint64_t key);
void ranking_remove(struct ranking *ranking, uint32_t *place);

/* Of a ranking that is not empty. */
static inline struct ranked ranking_top(const struct ranking *ranking)
{
    return ranking->entries[1];
}

#endif
