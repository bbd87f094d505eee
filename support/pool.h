/* Objects of one size, carved from slabs that last as long as the pool. Not thread-safe. */
#ifndef BERTH_SUPPORT_POOL_H
#define BERTH_SUPPORT_POOL_H

#include "support/list.h"

#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

/* Set `object_size`, a multiple of 8, and zero the rest. Slabs start on a cache line. */
struct pool {
    size_t object_size;
    size_t spare_count;
    struct node *spare;
    struct node *slabs;
};

bool pool_grow(struct pool *pool);
void pool_destroy(struct pool *pool);

/* After this succeeds, so do the next `count` takes. */
static inline bool pool_reserve(struct pool *pool, size_t count)
{
    while (pool->spare_count < count)
        if (!pool_grow(pool))
            return false;
    return true;
}

/* An uninitialised object that was reserved. */
static inline void *pool_take_reserved(struct pool *pool)
{
    struct node *object = pool->spare;
    pool->spare = object->next;
    pool->spare_count--;
    ASAN_UNPOISON_MEMORY_REGION(object, pool->object_size);
    return object;
}

/* A zeroed object, or null. */
static inline void *pool_take(struct pool *pool)
{
    return pool_reserve(pool, 1) ? memset(pool_take_reserved(pool), 0, pool->object_size) : NULL;
}

static inline void pool_give(struct pool *pool, void *object)
{
    struct node *node = object;
    node->next = pool->spare;
    pool->spare = node;
    pool->spare_count++;
    ASAN_POISON_MEMORY_REGION(node + 1, pool->object_size - sizeof *node);
}

#endif
