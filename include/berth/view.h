/* Views: bytes in any memory, borrowed. They own nothing, and are passed by value. */
#ifndef BERTH_VIEW_H
#define BERTH_VIEW_H

#include <berth/machine.h>
#include <berth/place.h>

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

/* The `bytes` that begin at `offset`. A range that does not lie within the view is refused. */
BERTH_API berth_status berth_view_slice(berth_view view, uint64_t offset, uint64_t bytes,
                                        berth_view *slice);
BERTH_API berth_status berth_const_view_slice(berth_const_view view, uint64_t offset,
                                              uint64_t bytes, berth_const_view *slice);

/* The rest are hints about managed memory, and refuse any other. They reach out to whole pages, and
 * never change contents. A place is the host or a device. They do nothing for an empty view, with
 * no GPU, or where the device cannot migrate pages on demand. */

typedef enum berth_advice BERTH_ENUM {
    BERTH_ADVISE_READ_MOSTLY = 1, /* each reader may keep a copy */
    BERTH_ADVISE_NOT_READ_MOSTLY = 2,
    BERTH_ADVISE_PREFER = 3, /* keep the pages at the place */
    BERTH_ADVISE_NO_PREFERENCE = 4,
    BERTH_ADVISE_ACCESSED_BY = 5, /* keep them mapped for the place, wherever they are */
    BERTH_ADVISE_NOT_ACCESSED_BY = 6
} berth_advice;

/* The place is the host, whose node is not heeded, or a device. Advice that speaks of no place
 * ignores it. */
BERTH_API berth_status berth_view_advise(berth_machine *machine, berth_const_view view,
                                         berth_advice advice, berth_place place);

/* Moves the pages to the place. The first uses the default stream, and blocks until that has
 * finished. */
BERTH_API berth_status berth_view_prefetch(berth_machine *machine, berth_const_view view,
                                           berth_place place);
BERTH_API berth_status berth_view_prefetch_async(berth_machine *machine, berth_const_view view,
                                                 berth_place place, berth_stream stream);

#endif
