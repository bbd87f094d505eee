/* A hash table from numbers or addresses to objects. Empty when zeroed. */
#ifndef BERTH_SUPPORT_MAP_H
#define BERTH_SUPPORT_MAP_H

#include "support/heap.h"

struct map {
    struct map_entry {
        uint64_t key;
        void *value; /* null if the entry is free */
    } * entries;
    size_t count, capacity;
};

#define MAP_EACH(entry, map)                                               \
    for (const struct map_entry *entry = (map)->entries;                   \
         (entry) && (entry) < (map)->entries + (map)->capacity; (entry)++) \
        if ((entry)->value)

/* Null if the key is not there. */
void *map_find(const struct map *map, uint64_t key);

/* Makes room for one more entry. */
berth_status map_reserve(struct map *map);

/* For a key that is not there, and a value that is not null. Room must have been made. */
void map_add(struct map *map, uint64_t key, void *value);

/* Finds the key's value, or else adds a zeroed block of the heap. Null if memory has run out. */
void *map_ensure(struct map *map, uint64_t key, size_t bytes);

/* Removes the key, and returns what map_find would have. */
void *map_take(struct map *map, uint64_t key);

/* Passes each value to `release`. */
void map_destroy(struct map *map, void (*release)(void *value));

#endif
