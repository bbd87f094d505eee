/* One memory's budget and its cache of blocks. A freed block carries the stamp of its last uses,
 * so the next owner can have it at once and wait for them in stream order.
 *
 * An annex shares these with its base. Composite blocks have a cache of their own, and count
 * against the budgets of the devices that hold their parts. */
#ifndef BERTH_SCHEDULER_MEMORY_H
#define BERTH_SCHEDULER_MEMORY_H

#include "scheduler/annex.h"
#include "scheduler/claimants.h"
#include "scheduler/victims.h"

enum {
    SHELF_BUCKETS = 64
};

/* Blocks of one sort can stand in for each other. */
struct sort {
    memory_id id;
    struct memory *memory;
    berth_resource *resource; /* or else they are */
    const struct annex *composite;
    uint64_t bytes;
    uint64_t devices; /* that they take room on */
};

/* The blocks of one sort. */
struct shelf {
    struct link in_bucket, stocked;
    struct sort sort;
    uint64_t blocks; /* in use or cached */
    uint64_t cached_blocks;
    uint64_t on_order; /* being allocated */
    bool awaited;      /* by a task among the starved */
    struct list cached;
};

struct memory {
    memory_id id;
    berth_resource *resource;
    uint64_t budget;
    uint64_t ceiling;       /* what was held when the resource last refused */
    unsigned ceiling_trust; /* the evictions left before it is asked again */
    uint64_t held;          /* in use, cached, or being allocated or freed */
    uint64_t cached;
    uint64_t peak_in_use;

    struct victims victims;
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

static inline uint64_t memory_in_use(const struct memory *memory)
{
    return memory->held - memory->cached;
}

/* What can be held, as far as is known. A refusal is slow, so it is remembered for a while. */
static inline uint64_t memory_room(const struct memory *memory)
{
    return memory->ceiling_trust ? memory->ceiling : memory->budget;
}

static inline void memory_doubt_ceiling(struct memory *memory)
{
    memory->ceiling_trust -= memory->ceiling_trust > 0;
}

/* The sort that holds `bytes` in a memory. Pinned memory lies near the device, if that is one. */
struct sort sort_for(struct scheduler *scheduler, memory_id memory, uint64_t bytes, int near);

/* The room that a block takes on one of its sort's devices. */
static inline uint64_t sort_charge(const struct sort *sort, uint64_t device)
{
    return sort->composite ? sort->composite->charges[device] : sort->bytes;
}

/* A cached block, or null. If `picky`, null also where a new block would be worth its cost. */
struct instance *memory_take(struct scheduler *scheduler, const struct sort *sort, bool picky);
void memory_put(struct instance *block, struct stamp uses);

/* Allocates a block into the cache, letting go of the lock meanwhile. */
berth_status memory_stock(struct scheduler *scheduler, const struct sort *sort);

/* BERTH_NOT_READY, with the obstacle set, if another thread is doing that for such a composite. The
 * members of a task arrive together, and mapping is too slow for each to try. */
berth_status memory_await_order(struct scheduler *scheduler, const struct sort *sort);

/* A shelf of cached blocks that take room in the memory, or null. */
struct shelf *memory_surplus(const struct scheduler *scheduler, const struct memory *memory);

/* Frees one of those, letting go of the lock. BERTH_NOT_READY until its last uses have settled. */
berth_status memory_shed(struct scheduler *scheduler, struct shelf *shelf);

/* Whether the cache has outgrown any need that the program has shown. */
bool memory_is_overstocked(const struct memory *memory);

/* About the largest block that the resource would give, for a sort that it has refused. Lets go of
 * the lock. */
uint64_t memory_largest_hole(struct scheduler *scheduler, const struct sort *sort);

/* Has the resource give its own spare memory back. Call it without the lock. */
void memory_trim_resource(struct scheduler *scheduler, const struct memory *memory);

#endif
