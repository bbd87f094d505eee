#include "places/seam.h"

#include "support/bits.h"

#include <inttypes.h>

enum {
    GRAIN = 2 << 20 /* every GPU's granularity is a multiple of this */
};

static CUresult ask(struct driver *driver, CUpointer_attribute question, uintptr_t address,
                    void *answer)
{
    return CU(driver, PointerGetAttributes)(1, &question, &answer, address);
}

/* Only mapped ranges and pools have no context. */
static bool may_be_mapped(const berth_pointer_info *start)
{
    return !start->cuda_context && start->allocation.bytes > GRAIN;
}

static CUresult probe(struct driver *driver, CUmemorytype other, berth_const_view range,
                      uint64_t *offset)
{
    uintptr_t base = (uintptr_t)range.address;
    CUmemoryPool pool = NULL;
    CUresult result = ask(driver, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, base, &pool);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_VALUE &&
        result != CUDA_ERROR_NOT_SUPPORTED)
        return result;
    if (pool)
        *offset = range.bytes;
    for (; *offset < range.bytes; *offset += GRAIN) {
        unsigned type = 0;
        result = ask(driver, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, base + *offset, &type);
        if (result != CUDA_SUCCESS || type == other)
            return result;
    }
    return CUDA_SUCCESS;
}

berth_status seam_find(struct driver *driver, const berth_pointer_info *start,
                       berth_const_view range, uint64_t *bytes)
{
    uint64_t offset = may_be_mapped(start) ? GRAIN - (uintptr_t)range.address % GRAIN : range.bytes;
    CUmemorytype other = pointer_is_on_host(start) ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    if (offset < range.bytes)
        TRY(driver_check(driver, probe(driver, other, range, &offset), "inspecting a pointer"));
    *bytes = min_u64(offset, range.bytes);
    return BERTH_OK;
}

berth_status seam_refuse(struct driver *driver, const char *name, const berth_pointer_info *start,
                         berth_const_view range)
{
    uint64_t bytes;
    TRY(seam_find(driver, start, range, &bytes));
    if (bytes < range.bytes)
        return FAIL(BERTH_ERROR_UNSUPPORTED,
                    "the %s's %" PRIu64 " bytes at %p are partly device memory and partly host "
                    "memory",
                    name, range.bytes, range.address);
    return BERTH_OK;
}
