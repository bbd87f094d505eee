#include "scheduler/annex.h"

#include "support/heap.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

static const uint32_t MOST_ANNEXES = UINT32_MAX >> ANNEX_SHIFT;

memory_id resource_memory(const berth_resource *resource)
{
    if (resource->place.kind == BERTH_PLACE_DEVICE)
        return device_memory(resource->place.device);
    if (resource->place.kind == BERTH_PLACE_MANAGED && resource->machine->driver)
        return MEMORY_MANAGED;
    bool pinned =
        berth_resource_has(resource, BERTH_RESOURCE_PINNED | BERTH_RESOURCE_DEVICE_ACCESSIBLE);
    return pinned ? MEMORY_PINNED : MEMORY_PAGEABLE;
}

static struct annex **bucket_for(struct annexes *annexes, const void *key, const berth_shape *shape)
{
    uint64_t hash = (uintptr_t)key;
    for (unsigned axis = 0; axis < shape->rank; axis++)
        hash = scramble(hash) + shape->extent[axis];
    return &annexes->buckets[scramble(hash) % ANNEX_BUCKETS];
}

static const struct annex *find_locked(struct annexes *annexes, const void *key,
                                       const berth_shape *shape)
{
    const struct annex *annex = *bucket_for(annexes, key, shape);
    while (annex && (annex->key != key || memcmp(&annex->shape, shape, sizeof *shape) != 0))
        annex = annex->next;
    return annex;
}

static bool find(struct annexes *annexes, const void *key, const berth_shape *shape,
                 memory_id *memory)
{
    lock_take(&annexes->lock);
    const struct annex *annex = find_locked(annexes, key, shape);
    lock_drop(&annexes->lock);
    if (annex)
        *memory = annex->id;
    return annex != NULL;
}

static bool make_room(struct annexes *annexes)
{
    if (annexes->count < annexes->capacity)
        return true;
    uint32_t capacity = 2 * annexes->capacity + 1;
    struct annex **grown =
        capacity <= MOST_ANNEXES ? heap_allocate(capacity * sizeof(struct annex *)) : NULL;
    if (!grown)
        return false;
    for (uint32_t index = 0; index < annexes->count; index++)
        grown[index] = annexes->by_number[index];
    free(annexes->by_number);
    annexes->by_number = grown;
    annexes->capacity = capacity;
    return true;
}

static void annex_free(struct annex *annex)
{
    berth_resource_release(annex->resource);
    free(annex->mosaic);
    free(annex);
}

/* Takes over an annex whose id is its base. Another thread may have made its like meanwhile. */
static berth_status enlist(struct annexes *annexes, struct annex *made, memory_id *memory)
{
    lock_take(&annexes->lock);
    const struct annex *annex = find_locked(annexes, made->key, &made->shape);
    if (!annex && make_room(annexes)) {
        struct annex **bucket = bucket_for(annexes, made->key, &made->shape);
        annexes->by_number[annexes->count++] = made;
        made->id |= annexes->count << ANNEX_SHIFT;
        made->next = *bucket;
        annex = *bucket = made;
    }
    lock_drop(&annexes->lock);
    if (annex)
        *memory = annex->id;
    if (annex != made)
        annex_free(made);
    return annex ? BERTH_OK : NO_HEAP("a place");
}

berth_status annex_for_resource(struct annexes *annexes, berth_resource *resource, bool foreign,
                                memory_id *memory)
{
    if (find(annexes, resource, &(berth_shape){0}, memory))
        return BERTH_OK;
    struct annex *made = heap_allocate(sizeof *made);
    if (!made)
        return NO_HEAP("a place");
    made->id = resource_memory(resource);
    made->key = made->resource = berth_resource_retain(resource);
    made->foreign = foreign;
    return enlist(annexes, made, memory);
}

static void tally_charges(struct annex *annex)
{
    for (size_t index = 0; index < annex->mosaic->count; index++) {
        const struct tessera *tessera = &annex->mosaic->tesserae[index];
        if (tessera->device < 0) {
            annex->has_host_blocks = true;
        } else {
            annex->holders |= BIT(tessera->device);
            annex->charges[tessera->device] += tessera->bytes;
        }
    }
}

berth_status annex_for_composite(struct annexes *annexes, const struct composite *composite,
                                 const berth_data *data, memory_id *memory)
{
    if (data->frame)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "a tile that has a halo cannot be at a composite place");
    berth_shape shape = datum_shape(data);
    if (find(annexes, composite, &shape, memory))
        return BERTH_OK;
    size_t devices = (size_t)composite->base.machine->device_count;
    struct annex *made = heap_allocate(sizeof *made + devices * sizeof(uint64_t));
    if (!made)
        return NO_HEAP("a place");
    berth_status status = mosaic_plan(composite, &shape, &made->mosaic);
    if (status != BERTH_OK) {
        free(made);
        return status;
    }
    made->id = MEMORY_COMPOSITE;
    made->key = composite;
    made->shape = shape;
    tally_charges(made);
    return enlist(annexes, made, memory);
}

const struct annex *annex_of(struct annexes *annexes, memory_id memory)
{
    if (!memory_annex(memory))
        return NULL;
    lock_take(&annexes->lock);
    const struct annex *annex = annexes->by_number[memory_annex(memory) - 1];
    lock_drop(&annexes->lock);
    return annex;
}

void annexes_destroy(struct annexes *annexes)
{
    for (uint32_t index = 0; index < annexes->count; index++)
        annex_free(annexes->by_number[index]);
    free(annexes->by_number);
}
