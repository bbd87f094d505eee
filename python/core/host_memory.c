#include "python/core/host_memory.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

struct host_block {
    uintptr_t address;
    uint64_t bytes, alignment;
    berth_resource *upstream; /* retained */
    atomic_size_t holders;    /* arrays, and Berth while it is in the tree */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* The child of a fork may make contexts of its own. */
static void guard_forks(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

/* Ranges that overlap are equal. */
static int compare(const void *left, const void *right)
{
    const struct host_block *a = left, *b = right;
    return (a->address >= b->address + b->bytes) - (b->address >= a->address + a->bytes);
}

static struct host_block *find(const void *address)
{
    struct host_block byte = {.address = (uintptr_t)address, .bytes = 1};
    struct host_block **found = tfind(&byte, &tree, compare);
    return found ? *found : NULL;
}

struct host_block *host_block_hold(const void *address)
{
    take_lock();
    struct host_block *block = find(address);
    if (block)
        block->holders++;
    drop_lock();
    return block;
}

bool host_block_let_go(struct host_block *block)
{
    return block && --block->holders == 0;
}

berth_status host_block_free(struct host_block *block)
{
    berth_status status = berth_resource_deallocate(block->upstream, (void *)block->address,
                                                    block->bytes, block->alignment);
    berth_resource_release(block->upstream);
    free(block);
    return status;
}

static berth_status allocate(void *upstream, uint64_t bytes, uint64_t alignment, void **address)
{
    struct host_block *block = malloc(sizeof *block);
    berth_status status = block ? berth_resource_allocate(upstream, bytes, alignment, address)
                                : BERTH_ERROR_OUT_OF_MEMORY;
    if (status != BERTH_OK) {
        free(block);
        return status;
    }
    *block = (struct host_block){(uintptr_t)*address, bytes, alignment,
                                 berth_resource_retain(upstream), 1};
    take_lock();
    bool listed = tsearch(block, &tree, compare);
    drop_lock();
    if (listed)
        return BERTH_OK;
    host_block_free(block);
    return BERTH_ERROR_OUT_OF_MEMORY;
}

static berth_status deallocate(void *upstream, void *address, uint64_t bytes, uint64_t alignment)
{
    (void)upstream, (void)bytes, (void)alignment;
    take_lock();
    struct host_block *block = find(address);
    tdelete(block, &tree, compare);
    drop_lock();
    return host_block_let_go(block) ? host_block_free(block) : BERTH_OK;
}

static void release(void *upstream)
{
    berth_resource_release(upstream);
}

berth_status host_memory_create(berth_resource *upstream, berth_resource **resource)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    berth_resource_info info;
    berth_status status = berth_resource_query(upstream, &info);
    if (status != BERTH_OK)
        return status;
    berth_resource_desc desc = {
        .machine = info.machine,
        .name = info.name,
        .place = info.place,
        .capabilities = info.capabilities & ~(uint64_t)BERTH_RESOURCE_ORDERED,
        .user = upstream,
        .allocate = allocate,
        .deallocate = deallocate,
        .destroy = release,
    };
    status = berth_resource_create(&desc, resource);
    if (status == BERTH_OK)
        berth_resource_retain(upstream);
    return status;
}
