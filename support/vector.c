#include "support/vector.h"

#include "support/bits.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_ITEMS = 8
};

berth_status vector_grow(void *items, uint32_t *capacity, uint64_t count, size_t item_size)
{
    uint64_t room = max_u64(max_u64(count, 2 * (uint64_t)*capacity), FEWEST_ITEMS);
    void *larger = room < NO_INDEX ? heap_allocate(room * item_size) : NULL;
    if (!larger)
        return NO_HEAP("a table");
    void *old;
    memcpy(&old, items, sizeof old);
    if (old)
        memcpy(larger, old, *capacity * item_size);
    free(old);
    memcpy(items, &larger, sizeof larger);
    *capacity = (uint32_t)room;
    return BERTH_OK;
}
