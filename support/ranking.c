#include "support/ranking.h"

#include "support/heap.h"

#include <stdlib.h>
#include <string.h>

bool ranking_reserve(struct ranking *ranking, uint64_t count)
{
    if (count <= ranking->capacity)
        return true;
    uint64_t capacity = 2 * count + 64;
    struct ranked *grown =
        capacity <= INT32_MAX ? heap_allocate((capacity + 1) * sizeof *grown) : NULL;
    if (!grown)
        return false;
    if (ranking->count)
        memcpy(grown + 1, ranking->entries + 1, ranking->count * sizeof *grown);
    free(ranking->entries);
    ranking->entries = grown;
    ranking->capacity = (uint32_t)capacity;
    return true;
}

void ranking_destroy(struct ranking *ranking)
{
    free(ranking->entries);
}

static void put(struct ranking *ranking, uint32_t place, struct ranked entry)
{
    ranking->entries[place] = entry;
    *entry.place = place;
}

/* Moves a hole up or down until the entry belongs there. */
static void settle(struct ranking *ranking, uint32_t hole, struct ranked entry)
{
    const struct ranked *entries = ranking->entries;
    for (; hole > 1 && entries[hole / 2].key < entry.key; hole /= 2)
        put(ranking, hole, entries[hole / 2]);
    for (uint32_t child; (child = 2 * hole) <= ranking->count; hole = child) {
        child += child < ranking->count && entries[child + 1].key > entries[child].key;
        if (entries[child].key <= entry.key)
            break;
        put(ranking, hole, entries[child]);
    }
    put(ranking, hole, entry);
}

void ranking_add(struct ranking *ranking, uint32_t *place, uint64_t key)
{
    settle(ranking, ++ranking->count, (struct ranked){key, place});
}

void ranking_remove(struct ranking *ranking, uint32_t *place)
{
    struct ranked last = ranking->entries[ranking->count--];
    if (last.place != place)
        settle(ranking, *place, last);
    *place = 0;
}
