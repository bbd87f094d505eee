/* How the scheduler numbers memories. */
#ifndef BERTH_SCHEDULER_MEMORY_ID_H
#define BERTH_SCHEDULER_MEMORY_ID_H

#include "places/inspect.h"

/* The low byte is the base: an `enum memory_kind`, plus the ordinal if it is a device's. The rest
 * is zero, or the number of an annex: a memory that is built on its base, with instances apart. */
typedef uint32_t memory_id;

enum {
    MEMORY_COMPOSITE = MEMORY_DEVICE + MAX_DEVICES,
    /* What a dependency may ask for, until its task is placed. */
    MEMORY_OF_TASK,
    MEMORY_OF_HOST,
    NO_MEMORY,
    /* That of an access which needs no instance: its box is copied from wherever it is valid. */
    MEMORY_ANYWHERE,

    ANNEX_SHIFT = 8
};

static inline uint8_t memory_base(memory_id memory)
{
    return (uint8_t)memory;
}

static inline uint32_t memory_annex(memory_id memory)
{
    return memory >> ANNEX_SHIFT;
}

static inline memory_id device_memory(int device)
{
    return (memory_id)(MEMORY_DEVICE + device);
}

static inline bool is_device_memory(memory_id memory)
{
    return memory_base(memory) >= MEMORY_DEVICE && memory_base(memory) < MEMORY_COMPOSITE;
}

static inline bool is_composite_memory(memory_id memory)
{
    return memory_base(memory) == MEMORY_COMPOSITE;
}

static inline bool is_host_memory(memory_id memory)
{
    return memory_base(memory) < MEMORY_DEVICE;
}

static inline int memory_device(memory_id memory)
{
    return memory_base(memory) - MEMORY_DEVICE;
}

#endif
