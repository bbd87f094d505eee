/* One memory's budget and its cache of blocks. A freed block carries the stamp of its last uses,
 * so the next owner can have it at once and wait for them in stream order. */
#ifndef BERTH_SCHEDULER_MEMORY_H
#define BERTH_SCHEDULER_MEMORY_H

#include "scheduler/claimants.h"

enum {
    SHELF_BUCKETS = 64
};

/* The blocks of one size. */
struct shelf {
    struct link in_bucket, stocked;
    uint64_t bytes;
    uint64_t blocks; /* in use or cached */
    uint64_t cached_blocks;
    struct list cached;
};

struct memory {
    memory_id id;
    berth_resource *resource;
    uint64_t budget;
    uint64_t held; /* in use, cached, or being allocated or freed */
    uint64_t cached;
    uint64_t peak_in_use;

    struct list evictable; /* those not kept, in the order that eviction looks at them */
    struct claimants claimants;

    struct list stocked_shelves;
    struct list shelves[SHELF_BUCKETS];
};

static inline uint64_t block_bytes(uint64_t bytes)
{
    return round_up(bytes, DEFAULT_ALIGNMENT);
}

/* "device 3" or "pinned memory", good until the calling thread's next call. */
const char *memory_name(memory_id memory);

/* A cached block, or null. If `picky`, null also where a new block would be worth its cost. */
struct instance *memory_take(struct scheduler *scheduler, struct memory *memory, uint64_t bytes,
                             bool picky);
void memory_put(struct memory *memory, struct instance *block, struct stamp uses);

/* Allocates a block into the cache, letting go of the lock meanwhile. */
berth_status memory_stock(struct scheduler *scheduler, struct memory *memory, uint64_t bytes);

/* Frees some cached block, likewise. BERTH_NOT_READY while its last uses have not settled. */
berth_status memory_shed(struct scheduler *scheduler, struct memory *memory);

/* Whether the cache has outgrown any need that the program has shown. */
bool memory_is_overstocked(const struct memory *memory);

/* Has the resource give its own spare memory back. Call it without the lock. */
void memory_trim_resource(struct scheduler *scheduler, struct memory *memory);

#endif
