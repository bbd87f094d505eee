#include "places/sim/handles.h"

#include <stdatomic.h>
#include <stdlib.h>

static void *handle_of(const struct handles *table, uint32_t index)
{
    uintptr_t generation = table->slots[index].generation;
    return (void *)((uintptr_t)table->tag << 48 | generation << 32 | index);
}

static uint32_t index_of(const void *handle)
{
    return (uint32_t)(uintptr_t)handle;
}

struct handles sim_handles_make(bool recycles)
{
    static atomic_uint tables;
    return (struct handles){.tag = (uint16_t)(1 + tables++ % UINT16_MAX), .recycles = recycles};
}

static bool add_vacancy(struct handles *table)
{
    if (table->count == table->capacity) {
        uint32_t capacity = 2 * table->capacity + 16;
        struct handle_slot *slots = realloc(table->slots, capacity * sizeof *slots);
        if (!slots)
            return false;
        table->slots = slots;
        table->capacity = capacity;
    }
    table->slots[table->count++] = (struct handle_slot){0};
    table->first_vacant = table->count;
    return true;
}

void *sim_handles_add(struct handles *table, void *object)
{
    if (!table->first_vacant && !add_vacancy(table))
        return NULL;
    uint32_t index = table->first_vacant - 1;
    table->first_vacant = table->slots[index].next_vacant;
    table->slots[index].object = object;
    return handle_of(table, index);
}

void *sim_handles_find(const struct handles *table, const void *handle)
{
    uint32_t index = index_of(handle);
    bool current = index < table->count && handle_of(table, index) == handle;
    return current ? table->slots[index].object : NULL;
}

void sim_handles_remove(struct handles *table, const void *handle)
{
    struct handle_slot *slot = &table->slots[index_of(handle)];
    slot->object = NULL;
    slot->next_vacant = table->first_vacant;
    if (!table->recycles)
        slot->generation++;
    table->first_vacant = index_of(handle) + 1;
}
