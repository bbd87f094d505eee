/* Annexes: the memories that a context comes to know through the places that it is given. One is a
 * resource of the caller's or the machine's, or the layout of one shape at a composite place. They
 * never change, and last as long as the context. None of this needs the scheduler's lock. */
#ifndef BERTH_SCHEDULER_ANNEX_H
#define BERTH_SCHEDULER_ANNEX_H

#include "places/composite/mosaic.h"
#include "scheduler/datum.h"

enum {
    ANNEX_BUCKETS = 64
};

struct annex {
    struct annex *next; /* in its bucket */
    memory_id id;
    const void *key;          /* its resource or its composite */
    berth_resource *resource; /* or else it has a mosaic */
    bool foreign;             /* it is in a CUDA context of the caller's */

    berth_shape shape;
    struct mosaic *mosaic;
    uint64_t holders; /* the devices that have blocks of it */
    bool has_host_blocks;
    uint64_t charges[]; /* bytes, by device */
};

/* Empty when zeroed. */
struct annexes {
    struct lock lock;
    struct annex *buckets[ANNEX_BUCKETS];
    struct annex **by_number;
    uint32_t count, capacity;
};

/* The base that a resource's blocks belong to. */
memory_id resource_memory(const berth_resource *resource);

/* These find the annex, or make it. The resource is retained. */
berth_status annex_for_resource(struct annexes *annexes, berth_resource *resource, bool foreign,
                                memory_id *memory);
berth_status annex_for_composite(struct annexes *annexes, const struct composite *composite,
                                 const berth_data *data, memory_id *memory);

/* Null for a memory that is no annex. */
const struct annex *annex_of(struct annexes *annexes, memory_id memory);

void annexes_destroy(struct annexes *annexes);

#endif
