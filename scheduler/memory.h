/* One memory's budget and its cache of blocks. A freed block carries the stamp of its last uses,
 * so the next owner can have it at once and wait for them in stream order. */
#ifndef BERTH_SCHEDULER_MEMORY_H
#define BERTH_SCHEDULER_MEMORY_H

#include "scheduler/datum.h"

struct scheduler;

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

    /* Claims that will end: pins, scratch, and driver calls under way. Some are open tasks'. */
    uint64_t claims, lent_claims;
    struct list evictable; /* those not kept, in the order that eviction looks at them */
    struct queue starved;  /* jobs that wait for a claim to end */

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

/* Ends a claim that was put to use, and lets starved jobs try again. */
void memory_unclaim(struct scheduler *scheduler, struct memory *memory);

/* Ends one that was only part of a search for room. Starved jobs try again only if no claim is
 * left, or two searches could wake each other for ever. */
void memory_withdraw_claim(struct scheduler *scheduler, struct memory *memory);

void memory_feed_starved(struct scheduler *scheduler, struct memory *memory);

/* Has the resource give its own spare memory back. Call it without the lock. */
void memory_trim_resource(struct scheduler *scheduler, struct memory *memory);

#endif
