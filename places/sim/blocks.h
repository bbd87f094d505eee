/* The simulated address space. Any address outside its blocks is pageable host memory. */
#ifndef BERTH_PLACES_SIM_BLOCKS_H
#define BERTH_PLACES_SIM_BLOCKS_H

#include "places/sim/checker.h"

enum {
    /* Larger blocks are mapped, and cost nothing past this many bytes until they are used. */
    POISONED_BYTES = 1 << 20,
    FRESH_POISON = 0xff /* reads as NaN */
};

enum block_kind {
    BLOCK_DEVICE,
    BLOCK_POOL,
    BLOCK_PINNED,
    BLOCK_MANAGED,
    BLOCK_REGISTERED, /* the caller's own bytes, with no guard */
    BLOCK_RESERVED,   /* addresses, which hold blocks of the next two kinds */
    BLOCK_MAPPED_DEVICE,
    BLOCK_MAPPED_HOST
};

/* Lasts until it has been destroyed and its last block has retired. */
struct sim_pool {
    struct sim_device *device;
    CUmemoryPool handle;
    uint64_t references;
    uint64_t readers; /* a bit for each device with access */
    uint64_t used, reserved, release_threshold;
};

/* Those who may use a mapping in some way. */
struct grants {
    uint64_t devices;
    bool host;
};

struct block {
    struct interval range; /* takes in a guard after the bytes */
    uint64_t bytes;
    enum block_kind kind;
    struct sim_device *device; /* that holds it, or whose context allocated it */
    struct sim_pool *pool;
    uint64_t charge;    /* against its device or pool */
    struct point birth; /* of pool memory */
    int resident;       /* where managed memory was last prefetched to */
    bool read_only;     /* to devices */
    bool freed;         /* the call has been made, though a stream may not have got there */
    bool lingers;       /* freed under work that may yet run, so kept until the machine closes */
    /* A block that graphs own keeps its addresses while it is freed and allocated again. */
    uint64_t holders; /* its nodes, and one while it is allocated; zero for any other block */
    bool dormant;     /* not allocated at present */
    struct node quarantine;
    struct link extent; /* in the heap of its device, if that fragments */
    uint64_t offset;    /* there */

    struct interval *mappings; /* of a reservation */
    struct block *reservation; /* of a mapping, like the rest */
    struct physical *physical;
    struct grants readers, writers;
};

static inline bool sim_on_device(const struct block *block)
{
    return block && (block->kind == BLOCK_DEVICE || block->kind == BLOCK_POOL ||
                     block->kind == BLOCK_MAPPED_DEVICE);
}

static inline bool sim_is_pinned(const struct block *block)
{
    return block && (block->kind == BLOCK_PINNED || block->kind == BLOCK_REGISTERED ||
                     block->kind == BLOCK_MAPPED_HOST);
}

static inline bool sim_on_host(const struct block *block)
{
    return !block || sim_is_pinned(block);
}

static inline bool sim_is_allocation(const struct block *block)
{
    return block->kind != BLOCK_REGISTERED && block->kind != BLOCK_RESERVED && !block->reservation;
}

/* Pools and mappings belong to no context. */
static inline bool sim_has_context(const struct block *block)
{
    return !block->pool && block->kind != BLOCK_RESERVED && !block->reservation;
}

/* The most bytes that the plan's device, and its pool if any, could give. */
uint64_t sim_room_for(const struct sim *sim, const struct block *plan);

/* Makes a block as `plan` gives its bytes, kind, device and pool. Null if either the device or the
 * real host is short of memory. */
struct block *sim_block_create(struct sim *sim, struct block plan);

/* Addresses with nothing mapped, aligned no better than was asked. Null if there are none. */
struct block *sim_block_reserve(struct sim *sim, uint64_t bytes, uint64_t alignment);

/* Enters a registration, whose range the plan gives. False if the real host is short of memory. */
bool sim_block_register(struct sim *sim, struct block plan);
void sim_block_destroy(struct sim *sim, struct block *block);

/* The lowest block, freed or not, that overlaps the range. It is never a mapping. */
struct block *sim_block_within(const struct sim *sim, const struct interval *range);

/* Whether the range is partly inside a registration and partly not. */
bool sim_crosses_registration(const struct sim *sim, const struct interval *range);

/* The block, freed or not, that the address falls in or just after: a mapping if there is one. */
struct block *sim_block_at(const struct sim *sim, uintptr_t address);

/* Finds the live block that starts at the address, for a call that frees it. */
CUresult sim_block_to_free(struct sim *sim, const char *call, uintptr_t address, bool pinned,
                           struct block **block);

/* The two halves of a free: the call, by the host or in a stream, and the moment it takes effect.
 */
void sim_block_free(struct sim *sim, struct block *block, const char *call,
                    const struct stream *stream);
void sim_block_retire(struct sim *sim, struct block *block);

/* Whether the access is to live memory, in bounds and in reach; a finding if not. */
bool sim_can_access(struct sim *sim, const struct access *access, bool reaches_pageable);

/* Gives the device back what the pool has reserved, down to `keep` bytes or what is in use. */
void sim_pool_trim(struct sim_pool *pool, uint64_t keep);
void sim_pool_release(struct sim_pool *pool);

/* Reports the live blocks of a device's context or, for no device, all of them. */
void sim_report_leaked_blocks(struct sim *sim, const struct sim_device *device, const char *when);

void sim_blocks_close(struct sim *sim);

#endif
