#include "places/sim/mappings.h"

#include "places/sim/call.h"
#include "places/sim/contexts.h"
#include "places/sim/physical.h"
#include "support/bits.h"

#include <stdlib.h>
#include <sys/mman.h>

#define EACH_MAPPING(mapping, reservation, from, to)                                 \
    for (struct block *mapping = sim_mapping_within(reservation, from, to); mapping; \
         (mapping) = sim_mapping_within(reservation, (mapping)->range.end, to))

static bool touches(const struct access *access, uintptr_t begin, uintptr_t end)
{
    struct footprint stretch = footprint_linear((void *)begin, end > begin ? end - begin : 0);
    return footprints_overlap(&access->bytes, &stretch);
}

/* A peer copy goes by the access of the device that holds the memory. */
static bool permits(const struct block *mapping, const struct access *access)
{
    const struct grants *grants = access->writes ? &mapping->writers : &mapping->readers;
    if (!sim_accessor(access))
        return grants->host;
    bool by_holder = access->unmapped && sim_on_device(mapping);
    return grants->devices & BIT((by_holder ? mapping->device : sim_accessor(access))->ordinal);
}

const char *sim_mapping_misuse(const struct block *reservation, const struct access *access)
{
    static const char unmapped[] = "use of unmapped addresses";
    bool on_device = false, on_host = false;
    uintptr_t checked = access->range.begin;
    EACH_MAPPING(mapping, reservation, access->range.begin, access->range.end)
    {
        if (touches(access, checked, mapping->range.begin))
            return unmapped;
        checked = mapping->range.end;
        if (!touches(access, mapping->range.begin, mapping->range.end))
            continue;
        if (!permits(mapping, access))
            return "use of a mapping without access";
        *(sim_on_device(mapping) ? &on_device : &on_host) = true;
    }
    if (checked < access->range.end)
        return unmapped;
    /* A real driver refuses such a fill, and may crash in such a copy. */
    return access->by_copy && on_device && on_host ? "copy or fill across device and host mappings"
                                                   : NULL;
}

static CUresult reserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr hint,
                        unsigned long long flags)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    if (flags != 0 || bytes == 0 || (bytes | hint) % SIM_HOST_GRANULARITY ||
        alignment & (alignment - 1))
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "bad mapping: cuMemAddressReserve of %zu bytes, aligned to %zu", bytes,
                      alignment);
    const struct block *reservation =
        sim_block_reserve(sim, bytes, max_u64(alignment, SIM_HOST_GRANULARITY));
    if (!reservation)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = reservation->range.begin;
    return CUDA_SUCCESS;
}

static CUresult find_reservation(struct sim *sim, const char *call, uintptr_t address, size_t bytes,
                                 struct block **reservation)
{
    struct block *found =
        sim_block_within(sim, &(struct interval){.begin = address, .end = address + 1});
    if (!found || found->kind != BLOCK_RESERVED || found->freed || bytes == 0 ||
        add_saturating(address, bytes) > found->range.begin + found->bytes)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "bad mapping: %s of %zu bytes at %p, which are not within a reservation",
                      call, bytes, (void *)address);
    *reservation = found;
    return CUDA_SUCCESS;
}

static CUresult free_addresses(CUdeviceptr address, size_t bytes)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct block *reservation;
    CU_TRY(find_reservation(sim, "cuMemAddressFree", address, bytes, &reservation));
    if (bytes != reservation->bytes || reservation->mappings)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "bad free: cuMemAddressFree of %p, which is %s", (void *)address,
                      reservation->mappings ? "still mapped" : "only part of a reservation");
    reservation->freed = true;
    sim_block_retire(sim, reservation);
    return CUDA_SUCCESS;
}

static CUresult map(CUdeviceptr address, size_t bytes, size_t offset,
                    CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct block *reservation;
    struct physical *physical;
    CU_TRY(find_reservation(sim, "cuMemMap", address, bytes, &reservation));
    CU_TRY(sim_find_physical(sim, "cuMemMap", handle, &physical));
    const char *flaw = NULL;
    bool is_partial = offset != 0 || bytes != physical->bytes;
    if (flags != 0 || is_partial)
        flaw = "are not the whole of their memory";
    else if (address % physical->granularity)
        flaw = "are not aligned to their granularity";
    else if (sim_mapping_within(reservation, address, address + bytes))
        flaw = "are already mapped";
    if (flaw)
        return REFUSE(sim, is_partial ? CUDA_ERROR_NOT_SUPPORTED : CUDA_ERROR_INVALID_VALUE,
                      "bad mapping: cuMemMap of %zu bytes at %p, which %s", bytes, (void *)address,
                      flaw);

    struct block *mapping = malloc(sizeof *mapping);
    if (!mapping || !sim_physical_map(sim, physical, address)) {
        free(mapping);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *mapping = (struct block){
        .range = {.begin = address, .end = address + bytes},
        .bytes = bytes,
        .kind = physical->device ? BLOCK_MAPPED_DEVICE : BLOCK_MAPPED_HOST,
        .device = physical->device ? physical->device : sim->devices,
        .physical = physical,
        .reservation = reservation,
    };
    interval_insert(&reservation->mappings, &mapping->range);
    return CUDA_SUCCESS;
}

/* Finds a range that is made of whole mappings, with no gap. */
static CUresult find_mapped(struct sim *sim, const char *call, uintptr_t address, size_t bytes,
                            struct block **reservation)
{
    CU_TRY(find_reservation(sim, call, address, bytes, reservation));
    uintptr_t reached = address;
    EACH_MAPPING(mapping, *reservation, address, address + bytes)
    if (mapping->range.begin == reached)
        reached = mapping->range.end;
    if (reached != address + bytes)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "bad mapping: %s of %zu bytes at %p, which are not whole mappings", call,
                      bytes, (void *)address);
    return CUDA_SUCCESS;
}

static void drop_mapping(struct sim *sim, struct block *mapping)
{
    interval_remove(&mapping->reservation->mappings, &mapping->range);
    sim_physical_release(sim, mapping->physical);
    free(mapping);
}

void sim_drop_mappings(struct sim *sim, struct block *reservation)
{
    for (struct block *mapping; (mapping = sim_mapping_within(reservation, 0, UINTPTR_MAX));)
        drop_mapping(sim, mapping);
}

/* Unlike a free, this does not wait. Pages that unfinished work may yet touch are left there. */
static CUresult unmap(CUdeviceptr address, size_t bytes)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct block *reservation, *mapping;
    CU_TRY(find_mapped(sim, "cuMemUnmap", address, bytes, &reservation));
    while ((mapping = sim_mapping_within(reservation, address, address + bytes))) {
        sim_block_free(sim, mapping, "cuMemUnmap", NULL);
        reservation->lingers |= mapping->lingers;
        drop_mapping(sim, mapping);
    }
    if (!reservation->lingers)
        mprotect((void *)address, bytes, PROT_NONE);
    return CUDA_SUCCESS;
}

static CUresult check_grant(struct sim *sim, const struct block *mapping,
                            const CUmemAccessDesc *grant)
{
    if (grant->flags != CU_MEM_ACCESS_FLAGS_PROT_NONE &&
        grant->flags != CU_MEM_ACCESS_FLAGS_PROT_READ &&
        grant->flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
        return CUDA_ERROR_INVALID_VALUE;
    if (grant->location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA)
        return sim_on_device(mapping) ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
    int ordinal = grant->location.id, holder = mapping->device->ordinal;
    if (grant->location.type != CU_MEM_LOCATION_TYPE_DEVICE ||
        sim_valid_device(sim, ordinal) != CUDA_SUCCESS)
        return CUDA_ERROR_INVALID_VALUE;
    if (sim_on_device(mapping) && ordinal != holder &&
        !sim_model_has_peer(&sim->model, ordinal, holder))
        return CUDA_ERROR_INVALID_DEVICE;
    return sim_sticky_error(&sim->devices[ordinal]);
}

static void set_grant(struct grants *grants, CUmemLocation location, bool granted)
{
    if (location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        grants->host = granted;
    else if (granted)
        grants->devices |= BIT(location.id);
    else
        grants->devices &= ~BIT(location.id);
}

static CUresult set_access(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *grants,
                           size_t count)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct block *reservation;
    CU_TRY(find_mapped(sim, "cuMemSetAccess", address, bytes, &reservation));
    if (count == 0)
        return CUDA_ERROR_INVALID_VALUE;
    EACH_MAPPING(mapping, reservation, address, address + bytes)
    for (size_t i = 0; i < count; i++)
        CU_TRY(check_grant(sim, mapping, &grants[i]));
    EACH_MAPPING(mapping, reservation, address, address + bytes)
    {
        for (const CUmemAccessDesc *grant = grants; grant < grants + count; grant++) {
            set_grant(&mapping->readers, grant->location,
                      grant->flags != CU_MEM_ACCESS_FLAGS_PROT_NONE);
            set_grant(&mapping->writers, grant->location,
                      grant->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
        }
    }
    return CUDA_SUCCESS;
}

void sim_install_mappings(struct driver *driver)
{
    driver->MemAddressReserve = reserve;
    driver->MemAddressFree = free_addresses;
    driver->MemMap = map;
    driver->MemUnmap = unmap;
    driver->MemSetAccess = set_access;
}
