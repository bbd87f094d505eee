/* Views: bytes in any memory, borrowed. They own nothing, and are passed by value. */
#ifndef BERTH_VIEW_H
#define BERTH_VIEW_H

#include <berth/base.h>

/* Empty when zeroed. A null address with a size is refused wherever a view is used. These structs
 * never grow. */
typedef struct berth_view {
    void *address;
    uint64_t bytes;
} berth_view;

typedef struct berth_const_view {
    const void *address;
    uint64_t bytes;
} berth_const_view;

static inline berth_view berth_view_of(void *address, uint64_t bytes)
{
    berth_view view = {address, bytes};
    return view;
}

static inline berth_const_view berth_const_view_of(const void *address, uint64_t bytes)
{
    berth_const_view view = {address, bytes};
    return view;
}

static inline berth_const_view berth_view_const(berth_view view)
{
    return berth_const_view_of(view.address, view.bytes);
}

/* The view of one object or of a whole C array. */
#define BERTH_VIEW(object) berth_view_of(&(object), sizeof(object))
#define BERTH_CONST_VIEW(object) berth_const_view_of(&(object), sizeof(object))

#endif
