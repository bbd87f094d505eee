#include "support/map.h"

#include "support/random.h"

#include <stdlib.h>

enum {
    FEWEST_ENTRIES = 32
};

static size_t home_of(const struct map *map, uint64_t key)
{
    return scramble(key) & (map->capacity - 1);
}

/* Where the key is, or else the free entry where it would go. */
static size_t place_of(const struct map *map, uint64_t key)
{
    size_t place = home_of(map, key);
    while (map->entries[place].value && map->entries[place].key != key)
        place = (place + 1) & (map->capacity - 1);
    return place;
}

void *map_find(const struct map *map, uint64_t key)
{
    return map->count ? map->entries[place_of(map, key)].value : NULL;
}

berth_status map_reserve(struct map *map)
{
    if (map->count < map->capacity / 2)
        return BERTH_OK;
    struct map old = *map;
    size_t capacity = old.capacity ? 2 * old.capacity : FEWEST_ENTRIES;
    struct map_entry *entries = heap_allocate(capacity * sizeof *entries);
    if (!entries)
        return NO_HEAP("a table");
    *map = (struct map){entries, old.count, capacity};
    MAP_EACH(entry, &old)
        entries[place_of(map, entry->key)] = *entry;
    free(old.entries);
    return BERTH_OK;
}

void map_add(struct map *map, uint64_t key, void *value)
{
    map->entries[place_of(map, key)] = (struct map_entry){key, value};
    map->count++;
}

void *map_ensure(struct map *map, uint64_t key, size_t bytes)
{
    void *value = map_find(map, key);
    if (!value && map_reserve(map) == BERTH_OK && (value = heap_allocate(bytes)))
        map_add(map, key, value);
    return value;
}

void *map_take(struct map *map, uint64_t key)
{
    void *value = map_find(map, key);
    if (!value)
        return NULL;
    /* Whatever had to pass over the hole moves back into it. */
    size_t mask = map->capacity - 1;
    size_t hole = place_of(map, key);
    for (size_t next = (hole + 1) & mask; map->entries[next].value; next = (next + 1) & mask)
        if (((next - home_of(map, map->entries[next].key)) & mask) >= ((next - hole) & mask)) {
            map->entries[hole] = map->entries[next];
            hole = next;
        }
    map->entries[hole].value = NULL;
    map->count--;
    return value;
}

void map_destroy(struct map *map, void (*release)(void *value))
{
    MAP_EACH(entry, map)
        release(entry->value);
    free(map->entries);
    *map = (struct map){0};
}
