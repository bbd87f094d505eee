#include "places/seam.h"

#include "support/bits.h"

#include <inttypes.h>

static bool seam_is_possible(const berth_pointer_info *start)
{
    return pointer_may_be_mapped(start) && start->allocation.bytes > MAPPING_GRAIN;
}

/* Moves `offset` on, a grain at a time, to a seam or past the end. Holes are left to CUDA. */
static CUresult probe(struct driver *driver, berth_const_view range, bool between_gpus,
                      uint64_t *offset)
{
    berth_pointer_info first = {0};
    CUmemoryPool pool = NULL;
    CUresult result = pointer_find_pool(driver, range.address, &pool);
    if (pool)
        *offset = range.bytes;
    else if (result == CUDA_SUCCESS)
        result = pointer_describe(driver, range.address, &first);
    for (; *offset < range.bytes && result == CUDA_SUCCESS; *offset += MAPPING_GRAIN) {
        berth_pointer_info here;
        result = pointer_describe(driver, (const char *)range.address + *offset, &here);
        if (here.kind != BERTH_POINTER_PAGEABLE &&
            (here.kind != first.kind || (between_gpus && here.place.device != first.place.device)))
            break;
    }
    return result;
}

static berth_status measure(struct driver *driver, const berth_pointer_info *start,
                            berth_const_view range, bool between_gpus, uint64_t *bytes)
{
    uint64_t offset = seam_is_possible(start)
                          ? MAPPING_GRAIN - (uintptr_t)range.address % MAPPING_GRAIN
                          : range.bytes;
    if (offset < range.bytes)
        TRY(driver_check(driver, probe(driver, range, between_gpus, &offset),
                         "inspecting a pointer"));
    *bytes = min_u64(offset, range.bytes);
    return BERTH_OK;
}

berth_status seam_find(struct driver *driver, const berth_pointer_info *start,
                       berth_const_view range, uint64_t *bytes)
{
    return measure(driver, start, range, true, bytes);
}

berth_status seam_refuse(struct driver *driver, const char *name, const berth_pointer_info *start,
                         berth_const_view range)
{
    uint64_t bytes;
    TRY(measure(driver, start, range, false, &bytes));
    if (bytes < range.bytes)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "the %s's %" PRIu64 " bytes at %p are partly device memory and partly host "
                    "memory",
                    name, range.bytes, range.address);
    return BERTH_OK;
}
