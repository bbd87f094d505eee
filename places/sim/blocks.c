#include "places/sim/blocks.h"

#include "places/sim/call.h"
#include "places/sim/extents.h"
#include "places/sim/mappings.h"
#include "support/bits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ALIGNMENT = 256,
    GUARD_BYTES = 64,
    FREED_POISON = 0xdd,
    QUARANTINE_BYTES = 8 << 20,
    PAGE_BYTES = 4096
};

static bool is_mapped(const struct block *block)
{
    return block->bytes > POISONED_BYTES;
}

static void *base_of(const struct block *block)
{
    return (void *)block->range.begin;
}

static void poison(const struct sim *sim, const struct block *block, int value)
{
    if (!sim->timing_only)
        memset(base_of(block), value, min_u64(block->bytes, POISONED_BYTES));
}

static void *back(const struct block *block)
{
    size_t bytes;
    void *base;
    if (__builtin_add_overflow(block->bytes, GUARD_BYTES, &bytes))
        return NULL;
    if (!is_mapped(block))
        return posix_memalign(&base, ALIGNMENT, bytes) == 0 ? base : NULL;
    base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                -1, 0);
    return base == MAP_FAILED ? NULL : base;
}

void sim_block_destroy(struct sim *sim, struct block *block)
{
    interval_remove(&sim->blocks, &block->range);
    sim_drop_mappings(sim, block);
    bool owns_bytes = block->kind != BLOCK_REGISTERED;
    if (owns_bytes && is_mapped(block))
        munmap(base_of(block), block->bytes + GUARD_BYTES);
    else if (owns_bytes)
        free(base_of(block));
    free(block);
}

static uint64_t spare_in(const struct sim_pool *pool)
{
    return pool ? pool->reserved - pool->used : 0;
}

uint64_t sim_room_for(const struct sim *sim, const struct block *plan)
{
    uint64_t capacity = sim_model_capacity(&sim->model, plan->device->ordinal);
    return capacity - plan->device->used + spare_in(plan->pool);
}

struct block *sim_block_create(struct sim *sim, struct block plan)
{
    plan.charge = sim_on_device(&plan) ? plan.bytes : 0;
    plan.resident = SIM_HOST;
    if (plan.charge > sim_room_for(sim, &plan) || !sim_has_hole_for(sim, &plan))
        return NULL;
    struct block *block = malloc(sizeof *block);
    uintptr_t base = block ? (uintptr_t)back(&plan) : 0;
    if (!base) {
        free(block);
        return NULL;
    }

    *block = plan;
    block->range = (struct interval){.begin = base, .end = base + block->bytes + GUARD_BYTES};
    interval_insert(&sim->blocks, &block->range);
    sim_extent_take(sim, block);
    poison(sim, block, FRESH_POISON);
    uint64_t grown = block->charge - min_u64(block->charge, spare_in(block->pool));
    block->device->used += grown;
    if (block->pool) {
        block->pool->references++;
        block->pool->reserved += grown;
        block->pool->used += block->charge;
    }
    return block;
}

/* Takes more than it needs, and gives back both ends. */
static uintptr_t take_addresses(uint64_t bytes, uint64_t alignment)
{
    uint64_t kept = add_saturating(bytes, (uint64_t)sysconf(_SC_PAGESIZE));
    uint64_t taken = add_saturating(kept, add_saturating(alignment, alignment));
    char *first = mmap(NULL, taken, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (first == MAP_FAILED)
        return 0;
    uint64_t skipped = (round_up((uintptr_t)first, alignment) | alignment) - (uintptr_t)first;
    if (skipped > 0)
        munmap(first, skipped);
    munmap(first + skipped + kept, taken - skipped - kept);
    return (uintptr_t)first + skipped;
}

struct block *sim_block_reserve(struct sim *sim, uint64_t bytes, uint64_t alignment)
{
    struct block *block = malloc(sizeof *block);
    uintptr_t base = block ? take_addresses(bytes, alignment) : 0;
    if (!base) {
        free(block);
        return NULL;
    }
    *block = (struct block){.range = {.begin = base, .end = base + bytes + GUARD_BYTES},
                            .bytes = bytes,
                            .kind = BLOCK_RESERVED,
                            .device = sim->devices};
    interval_insert(&sim->blocks, &block->range);
    return block;
}

bool sim_block_register(struct sim *sim, struct block plan)
{
    struct block *block = malloc(sizeof *block);
    if (!block)
        return false;
    *block = plan;
    interval_insert(&sim->blocks, &block->range);
    return true;
}

static struct block *block_of(const struct interval *range)
{
    return CONTAINER(range, struct block, range);
}

struct block *sim_block_within(const struct sim *sim, const struct interval *range)
{
    return block_of(sim_range_at(sim->blocks, range->begin, range->end));
}

bool sim_crosses_registration(const struct sim *sim, const struct interval *range)
{
    const struct block *block = sim_block_within(sim, range);
    return block && block->kind == BLOCK_REGISTERED &&
           (range->begin < block->range.begin || range->end > block->range.end);
}

struct block *sim_block_at(const struct sim *sim, uintptr_t address)
{
    struct block *block = block_of(sim_range_at(sim->blocks, address, address + 1));
    struct block *mapping = block ? sim_mapping_within(block, address, address + 1) : NULL;
    return mapping ? mapping : block;
}

CUresult sim_block_to_free(struct sim *sim, const char *call, uintptr_t address, bool pinned,
                           struct block **block)
{
    struct block *found = sim_block_at(sim, address);
    const char *flaw = NULL;
    if (!found || found->range.begin != address || !sim_is_allocation(found))
        flaw = "is not the start of an allocation";
    else if (found->freed || found->dormant)
        flaw = "was already freed";
    else if (pinned != (found->kind == BLOCK_PINNED))
        flaw = pinned ? "is not pinned memory" : "is pinned memory";
    if (flaw)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE, "bad free: %s of %p, which %s", call,
                      (void *)address, flaw);
    *block = found;
    return CUDA_SUCCESS;
}

void sim_block_free(struct sim *sim, struct block *block, const char *call,
                    const struct stream *stream)
{
    struct access unfinished;
    *(block->holders > 0 ? &block->dormant : &block->freed) = true;
    bool early = !sim_forget_range(sim, &block->range, stream, &unfinished);
    block->lingers |= early;
    /* After a fault, the calls that would have ordered the free are refused. */
    if (block->device->faulted || (stream && stream->device->faulted))
        return;
    if (early)
        sim_report(sim, "freed too early: %s of %p is not ordered after %s", call, base_of(block),
                   sim_describe(&unfinished).text);
    else if (!sim_ordered(block->birth, stream))
        sim_report(sim, "freed too early: %s of %p is not ordered after its allocation", call,
                   base_of(block));
}

/* What a quarantined block is taken to cost. A byte for each page bounds the address space. */
static uint64_t weight(const struct block *block)
{
    return sizeof *block + ALIGNMENT + min_u64(block->bytes, POISONED_BYTES) +
           block->bytes / PAGE_BYTES;
}

/* Keeps the addresses from being reused for a while, so that a use of them is recognised. */
static void quarantine(struct sim *sim, struct block *block)
{
    if (block->kind != BLOCK_RESERVED)
        poison(sim, block, FREED_POISON);
    if (is_mapped(block))
        madvise((char *)base_of(block) + POISONED_BYTES, block->bytes - POISONED_BYTES,
                MADV_DONTNEED);
    while (sim->quarantined > QUARANTINE_BYTES) {
        struct block *oldest = CONTAINER(queue_pop(&sim->quarantine), struct block, quarantine);
        sim->quarantined -= weight(oldest);
        sim_block_destroy(sim, oldest);
    }
    queue_push(&sim->quarantine, &block->quarantine);
    sim->quarantined += weight(block);
}

void sim_pool_trim(struct sim_pool *pool, uint64_t keep)
{
    uint64_t reserved = min_u64(pool->reserved, max_u64(keep, pool->used));
    pool->device->used -= pool->reserved - reserved;
    pool->reserved = reserved;
}

void sim_pool_release(struct sim_pool *pool)
{
    sim_pool_trim(pool, pool->release_threshold);
    if (--pool->references == 0)
        free(pool);
}

void sim_block_retire(struct sim *sim, struct block *block)
{
    if (block->holders > 0 && --block->holders > 0)
        return;
    block->freed = true;
    sim_extent_give(sim, block);
    if (block->pool) {
        block->pool->used -= block->charge;
        sim_pool_release(block->pool);
        block->pool = NULL;
    } else {
        block->device->used -= block->charge;
    }
    if (!block->lingers)
        quarantine(sim, block);
}

void sim_blocks_close(struct sim *sim)
{
    while (sim->blocks) {
        struct block *block = block_of(sim->blocks);
        if (block->pool)
            sim_pool_release(block->pool);
        sim_block_destroy(sim, block);
    }
}
