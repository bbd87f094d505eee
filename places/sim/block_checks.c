/* What is wrong with a use of a block, or with its still being there. */
#include "places/sim/call.h"
#include "places/sim/mappings.h"
#include "support/bits.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const kind_names[] = {
    [BLOCK_DEVICE] = "device",
    [BLOCK_POOL] = "pool",
    [BLOCK_PINNED] = "pinned",
    [BLOCK_MANAGED] = "managed",
    [BLOCK_REGISTERED] = "registered",
    [BLOCK_RESERVED] = "reserved",
    [BLOCK_MAPPED_DEVICE] = "mapped device",
    [BLOCK_MAPPED_HOST] = "mapped host",
};

static bool in_reach(const struct block *block, const struct access *access)
{
    const struct sim_device *device = sim_accessor(access);
    if (!sim_on_device(block))
        return true;
    if (!device)
        return false;
    if (block->pool)
        return block->pool->readers & BIT(device->ordinal);
    if (access->by_copy && device->ordinal == block->device->ordinal)
        return true;
    return device == block->device ||
           (!block->device->created && device->peers & BIT(block->device->ordinal));
}

static const char *misuse(const struct block *block, const struct access *access)
{
    if (block->freed)
        return "use after free";
    if (block->kind == BLOCK_REGISTERED && !sim_accessor(access))
        return NULL;
    if (block->read_only && access->writes)
        return "write to a read-only registration";
    if (access->range.begin < block->range.begin ||
        access->range.end > block->range.begin + block->bytes)
        return "out of bounds";
    if (block->kind == BLOCK_RESERVED)
        return sim_mapping_misuse(block, access);
    if (!access->unmapped && !in_reach(block, access))
        return sim_accessor(access) ? "unreachable without peer access"
                                    : "unreachable from the host";
    if (access->device && !access->end.stream)
        return NULL; /* the rest depends on when its graph is launched */
    if (block->dormant)
        return "use of a graph's allocation outside its lifetime";
    if (!sim_ordered(block->birth, access->end.stream))
        return "use not ordered after allocation";
    return NULL;
}

static struct description describe(const struct block *block)
{
    char holder[32] = "";
    if (block->kind != BLOCK_RESERVED)
        (void)snprintf(holder, sizeof holder, " (device %d)", block->device->ordinal);
    struct description description;
    (void)snprintf(description.text, sizeof description.text,
                   "%" PRIu64 " bytes of %s memory at %p%s", block->bytes, kind_names[block->kind],
                   (void *)block->range.begin, holder);
    return description;
}

bool sim_can_access(struct sim *sim, const struct access *access, bool reaches_pageable)
{
    const struct block *block = sim_block_within(sim, &access->range);
    if (!block) {
        if (!reaches_pageable)
            sim_report(sim, "unreachable from a kernel: %s, in pageable memory",
                       sim_describe(access).text);
        return reaches_pageable;
    }
    const char *flaw = misuse(block, access);
    if (flaw)
        sim_report(sim, "%s: %s, in %s", flaw, sim_describe(access).text, describe(block).text);
    return !flaw;
}

static struct block *block_from(const struct sim *sim, uintptr_t address)
{
    return sim_block_within(sim, &(struct interval){.begin = address, .end = UINTPTR_MAX});
}

void sim_report_leaked_blocks(struct sim *sim, const struct sim_device *device, const char *when)
{
    for (const struct block *block = block_from(sim, 0); block;
         block = block_from(sim, block->range.end)) {
        bool in_context = device && block->device == device && sim_has_context(block);
        if (!block->freed && !block->dormant && (!device || in_context))
            sim_report(sim, "leak: %s %s", describe(block).text, when);
    }
}
