/* The machine's set of compound places. Nothing leaves it and nothing in it changes, so only adding
 * takes the lock. A table that has been outgrown is kept for the readers who are still in it. */
#include "places/algebra/compound.h"
#include "support/bits.h"
#include "support/heap.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_SLOTS = 16
};

enum kind {
    KIND_GRID,
    KIND_COMPOSITE,
    KIND_REPLICATED
};

/* A compound place, in two pieces so that a grid's seats need no copying to be looked up. Places
 * are compared as bytes, so padding must be zero. */
struct key {
    enum kind kind;
    const struct compound *head;
    size_t head_bytes;
    const void *tail;
    size_t tail_bytes;
};

_Static_assert(offsetof(struct grid, seats) == sizeof(struct grid), "a tail follows its head");

struct entry {
    uint64_t hash;
    enum kind kind;
    size_t bytes;
    uint64_t place[];
};

/* Open addressing, and at most half full. */
struct table {
    struct table *outgrown;
    size_t size; /* a power of two */
    struct entry *_Atomic slots[];
};

struct interned {
    struct table *_Atomic table;
    struct lock lock;
    uint64_t count;
};

static uint64_t fold(uint64_t hash, const void *words, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)words + at, sizeof word);
        hash = (hash ^ word ^ (hash >> 32)) * 0x9e3779b97f4a7c15U;
    }
    return hash;
}

static uint64_t key_hash(const struct key *key)
{
    uint64_t hash = fold(key->kind, key->head + 1, key->head_bytes - sizeof *key->head);
    return scramble(fold(hash, key->tail, key->tail_bytes));
}

static bool key_matches(const struct key *key, const struct entry *entry)
{
    const struct compound *head = (const struct compound *)entry->place;
    return entry->kind == key->kind && entry->bytes == key->head_bytes + key->tail_bytes &&
           memcmp(head + 1, key->head + 1, key->head_bytes - sizeof *head) == 0 &&
           memcmp((const char *)head + key->head_bytes, key->tail, key->tail_bytes) == 0;
}

static const struct entry *table_find(struct table *table, const struct key *key, uint64_t hash)
{
    for (uint64_t at = hash;; at++) {
        const struct entry *entry = table->slots[at & (table->size - 1)];
        if (!entry || (entry->hash == hash && key_matches(key, entry)))
            return entry;
    }
}

static void table_add(struct table *table, struct entry *entry)
{
    uint64_t at = entry->hash;
    while (table->slots[at & (table->size - 1)])
        at++;
    table->slots[at & (table->size - 1)] = entry;
}

static berth_status grow(struct interned *interned)
{
    struct table *old = interned->table;
    size_t size = old ? 2 * old->size : FIRST_SLOTS;
    struct table *table = heap_allocate(sizeof *table + size * sizeof *table->slots);
    if (!table)
        return NO_HEAP("the table of places");
    table->outgrown = old;
    table->size = size;
    for (size_t at = 0; old && at < old->size; at++)
        if (old->slots[at])
            table_add(table, old->slots[at]);
    interned->table = table;
    return BERTH_OK;
}

static berth_status add_locked(struct interned *interned, const struct key *key, uint64_t hash,
                               const struct entry **found)
{
    *found = table_find(interned->table, key, hash);
    if (*found)
        return BERTH_OK;
    if (2 * interned->count == interned->table->size)
        TRY(grow(interned));
    struct entry *entry = heap_allocate(sizeof *entry + key->head_bytes + key->tail_bytes);
    if (!entry)
        return NO_HEAP("a place");
    *entry = (struct entry){hash, key->kind, key->head_bytes + key->tail_bytes};
    struct compound *place = memcpy(entry->place, key->head, key->head_bytes);
    memcpy((char *)place + key->head_bytes, key->tail, key->tail_bytes);
    place->serial = interned->count++;
    table_add(interned->table, entry);
    *found = entry;
    return BERTH_OK;
}

/* Null, with the message set, if the heap is exhausted. */
static const void *intern(struct key key)
{
    struct interned *interned = key.head->machine->interned;
    uint64_t hash = key_hash(&key);
    const struct entry *entry = table_find(interned->table, &key, hash);
    if (!entry) {
        lock_take(&interned->lock);
        (void)add_locked(interned, &key, hash, &entry);
        lock_drop(&interned->lock);
    }
    return entry ? entry->place : NULL;
}

berth_status grid_intern(berth_machine *machine, const struct seat *seats, berth_grid_shape shape,
                         const struct grid **grid)
{
    struct grid head;
    memset(&head, 0, sizeof head);
    head.base.machine = machine;
    head.count = 1;
    for (uint32_t axis = 0; axis < shape.rank; axis++)
        head.count *= shape.extent[axis];
    head.shape = head.count == 1 ? (berth_grid_shape){1, {1}} : shape;
    for (uint32_t i = 0; i < head.count; i++) {
        if (seats[i].device >= 0)
            head.devices |= BIT(seats[i].device);
        else
            head.has_host = true;
    }
    *grid =
        intern((struct key){KIND_GRID, &head.base, sizeof head, seats, head.count * sizeof *seats});
    return *grid ? BERTH_OK : BERTH_ERROR_OUT_OF_MEMORY;
}

berth_status composite_intern(const struct grid *grid, const berth_partition *partition,
                              const struct composite **composite)
{
    struct composite head = {.base.machine = grid->base.machine, .grid = grid};
    if (partition)
        head.partition = *partition;
    *composite = intern((struct key){KIND_COMPOSITE, &head.base, sizeof head, "", 0});
    return *composite ? BERTH_OK : BERTH_ERROR_OUT_OF_MEMORY;
}

berth_status replicated_intern(const struct grid *grid, uint32_t axes, uint32_t count,
                               const struct replicated **replicated)
{
    struct replicated head = {{grid->base.machine, 0}, grid, axes, count};
    *replicated = intern((struct key){KIND_REPLICATED, &head.base, sizeof head, "", 0});
    return *replicated ? BERTH_OK : BERTH_ERROR_OUT_OF_MEMORY;
}

berth_status interned_open(berth_machine *machine)
{
    machine->interned = heap_allocate(sizeof *machine->interned);
    if (!machine->interned)
        return NO_HEAP("the table of places");
    return grow(machine->interned);
}

void interned_close(berth_machine *machine)
{
    struct table *table = machine->interned ? machine->interned->table : NULL;
    for (size_t at = 0; table && at < table->size; at++)
        free(table->slots[at]);
    while (table) {
        struct table *outgrown = table->outgrown;
        free(table);
        table = outgrown;
    }
    free(machine->interned);
}
