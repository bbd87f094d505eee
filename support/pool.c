#include "support/pool.h"

#include "support/bits.h"
#include "support/heap.h"

#include <stdlib.h>

enum {
    SLAB_BYTES = 16384,
    FEWEST_IN_SLAB = 4
};

bool pool_grow(struct pool *pool)
{
    size_t count = max_u64(SLAB_BYTES / pool->object_size, FEWEST_IN_SLAB);
    struct node *slab = heap_allocate(CACHE_LINE + count * pool->object_size);
    if (!slab)
        return false;
    slab->next = pool->slabs;
    pool->slabs = slab;

    char *objects = (char *)slab + CACHE_LINE - (uintptr_t)slab % CACHE_LINE;
    /* Backwards, so that they are taken in address order. */
    while (count--)
        pool_give(pool, objects + count * pool->object_size);
    return true;
}

void pool_destroy(struct pool *pool)
{
    for (struct node *slab = pool->slabs, *next; slab; slab = next) {
        next = slab->next;
        free(slab);
    }
    *pool = (struct pool){.object_size = pool->object_size};
}
