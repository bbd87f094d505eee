/* What the driver knows of an address. */
#ifndef BERTH_PLACES_POINTER_H
#define BERTH_PLACES_POINTER_H

#include "places/machine.h"

#include <berth/pointer.h>

enum {
    MAPPING_GRAIN = 2 << 20 /* every GPU's granularity is a multiple of this */
};

/* One driver call, or none with a null driver. With no context current, it may leave pinned memory
 * without a device address. */
CUresult pointer_describe(struct driver *driver, const void *address, berth_pointer_info *info);

/* A driver that will not say leaves `pool` as it was. */
CUresult pointer_find_pool(struct driver *driver, const void *address, CUmemoryPool *pool);

/* The bytes from an address to the end of its allocation; unlimited if that is not known. */
uint64_t pointer_room(const berth_pointer_info *info, const void *address);

/* pointer_describe for a range, which is not empty. It must fit a device or managed allocation,
 * and counts as pinned only if one registration covers it. It may not mix host and device memory.
 * `name` is for the message. */
berth_status pointer_describe_range(const berth_machine *machine, const char *name,
                                    berth_const_view range, berth_pointer_info *info);

/* The same for a range that may have seams: describes the `bytes` before the first. */
berth_status pointer_describe_piece(const berth_machine *machine, const char *name,
                                    berth_const_view range, berth_pointer_info *info,
                                    uint64_t *bytes);

/* Refuses a view that cannot be real. */
berth_status pointer_check_view(const char *name, berth_const_view view);

static inline bool pointer_is_on_host(const berth_pointer_info *info)
{
    return info->kind == BERTH_POINTER_PAGEABLE || info->kind == BERTH_POINTER_PINNED;
}

/* Whether it may come from cuMemMap. Like a pool's memory, that has no context. */
static inline bool pointer_may_be_mapped(const berth_pointer_info *info)
{
    return info->kind != BERTH_POINTER_PAGEABLE && !info->cuda_context &&
           (uintptr_t)info->allocation.address % MAPPING_GRAIN == 0;
}

#endif
