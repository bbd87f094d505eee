#include "support/roster.h"

#include "support/random.h"

#include <stdlib.h>

enum {
    FEWEST_ENTRIES = 32
};

/* Where the key is, or else the empty entry where it would go. */
static struct roster_entry *entry_for(const struct roster *roster, const void *key)
{
    for (uint64_t probe = scramble((uintptr_t)key);; probe++) {
        struct roster_entry *entry = &roster->entries[probe & (roster->capacity - 1)];
        if (!entry->key || entry->key == key)
            return entry;
    }
}

uint32_t roster_find(const struct roster *roster, const void *key)
{
    const struct roster_entry *entry = roster->capacity ? entry_for(roster, key) : NULL;
    return entry && entry->key ? entry->number : NO_INDEX;
}

static berth_status grow(struct roster *roster)
{
    struct roster old = *roster;
    uint32_t capacity = old.capacity ? 2 * old.capacity : FEWEST_ENTRIES;
    struct roster_entry *entries = capacity ? heap_allocate(capacity * sizeof *entries) : NULL;
    if (!entries)
        return NO_HEAP("a table");
    *roster = (struct roster){entries, old.count, capacity};
    for (uint32_t index = 0; index < old.capacity; index++)
        if (old.entries[index].key)
            *entry_for(roster, old.entries[index].key) = old.entries[index];
    free(old.entries);
    return BERTH_OK;
}

berth_status roster_add(struct roster *roster, const void *key)
{
    if (roster->count >= roster->capacity / 2)
        TRY(grow(roster));
    *entry_for(roster, key) = (struct roster_entry){key, roster->count++};
    return BERTH_OK;
}

void roster_destroy(struct roster *roster)
{
    free(roster->entries);
    *roster = (struct roster){0};
}
