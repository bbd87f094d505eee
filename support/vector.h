/* Arrays that grow. Empty when zeroed; free `items` to be rid of one. */
#ifndef BERTH_SUPPORT_VECTOR_H
#define BERTH_SUPPORT_VECTOR_H

#include "support/heap.h"

#define NO_INDEX UINT32_MAX

#define VECTOR(type)                                          \
    struct {                                                  \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        uint32_t count, capacity;                             \
    }

#define VECTOR_EACH(item, vector)                              \
    for (__typeof__(*(vector)->items) *item = (vector)->items; \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

/* Makes room for `more` items, which may move the rest. */
#define VECTOR_RESERVE(vector, more)                                                          \
    vector_reserve(&(vector)->items, &(vector)->capacity, (uint64_t)(vector)->count + (more), \
                   sizeof(__typeof__(*(vector)->items)))

/* The item must not refer to the vector's own. */
#define VECTOR_PUSH(vector, ...)                                                         \
    (VECTOR_RESERVE(vector, 1) == BERTH_OK                                               \
         ? ((vector)->items[(vector)->count] = __VA_ARGS__, (vector)->count++, BERTH_OK) \
         : BERTH_ERROR_OUT_OF_MEMORY)

#define VECTOR_LAST(vector) (&(vector)->items[(vector)->count - 1])

berth_status vector_grow(void *items, uint32_t *capacity, uint64_t count, size_t item_size);

static inline berth_status vector_reserve(void *items, uint32_t *capacity, uint64_t count,
                                          size_t item_size)
{
    return count <= *capacity ? BERTH_OK : vector_grow(items, capacity, count, item_size);
}

#endif
