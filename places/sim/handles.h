/* CUDA's handles are numbers here, so that a stale or foreign one is told without following it. */
#ifndef BERTH_PLACES_SIM_HANDLES_H
#define BERTH_PLACES_SIM_HANDLES_H

#include <stdbool.h>
#include <stdint.h>

struct handle_slot {
    void *object; /* null if vacant */
    uint32_t next_vacant;
    uint16_t generation;
};

struct handles {
    struct handle_slot *slots;
    uint32_t count, capacity;
    uint32_t first_vacant; /* its index plus one, or zero */
    uint16_t tag;          /* tells this table's handles from those of others */
    bool recycles;         /* the next handle made equals the last one removed */
};

struct handles sim_handles_make(bool recycles);

/* Null if memory has run out. */
void *sim_handles_add(struct handles *table, void *object);

/* Null unless the handle is a live one of this table. */
void *sim_handles_find(const struct handles *table, const void *handle);

void sim_handles_remove(struct handles *table, const void *handle);

#endif
