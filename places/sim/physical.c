#include "places/sim/physical.h"

#include "places/sim/call.h"
#include "places/sim/contexts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_HOST_BYTES (UINT64_C(1) << 40)

enum {
    POISONED_BYTES = 16 << 10,
    FRESH_POISON = 0xff /* reads as NaN */
};

static CUresult find_granularity(const struct sim *sim, const CUmemAllocationProp *properties,
                                 size_t *bytes)
{
    CUmemLocation location = properties->location;
    if (location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA) {
        *bytes = SIM_HOST_GRANULARITY;
        return sim_model_has_node(&sim->model, location.id) ? CUDA_SUCCESS
                                                            : CUDA_ERROR_INVALID_VALUE;
    }
    if (location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(sim_valid_device(sim, location.id));
    *bytes = sim_model_granularity(&sim->model, location.id);
    return CUDA_SUCCESS;
}

static CUresult get_granularity(size_t *bytes, const CUmemAllocationProp *properties,
                                CUmemAllocationGranularity_flags option)
{
    ENTER(CALL_PLAIN, COST_CALL);
    /* The least is also what is recommended. */
    if (option > CU_MEM_ALLOC_GRANULARITY_RECOMMENDED)
        return CUDA_ERROR_INVALID_VALUE;
    return find_granularity(sim, properties, bytes);
}

/* Offsets are never used twice, so a mapping that lingers shares no bytes with a later one. */
static bool extend_file(struct sim *sim, struct physical *physical)
{
    if (sim->file < 0)
        sim->file = memfd_create("berth-sim", MFD_CLOEXEC);
    physical->offset = sim->file_bytes;
    if (sim->file < 0 || ftruncate(sim->file, (off_t)(physical->offset + physical->bytes)) != 0)
        return false;
    sim->file_bytes += physical->bytes;
    if (sim->timing_only)
        return true;
    char poison[POISONED_BYTES];
    memset(poison, FRESH_POISON, sizeof poison);
    return pwrite(sim->file, poison, sizeof poison, (off_t)physical->offset) == sizeof poison;
}

static CUresult create(CUmemGenericAllocationHandle *handle, size_t bytes,
                       const CUmemAllocationProp *properties, unsigned long long flags)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    size_t granularity;
    CU_TRY(find_granularity(sim, properties, &granularity));
    if (flags != 0 || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    if (bytes == 0 || bytes % granularity)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "bad mapping: cuMemCreate of %zu bytes, where the granularity is %zu", bytes,
                      granularity);
    struct physical plan = {.bytes = bytes, .granularity = granularity, .references = 1};
    if (properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE) {
        plan.device = &sim->devices[properties->location.id];
        CU_TRY(sim_sticky_error(plan.device));
    }
    uint64_t room = plan.device
                        ? sim_model_capacity(&sim->model, plan.device->ordinal) - plan.device->used
                        : MOST_HOST_BYTES;
    struct physical *physical =
        bytes <= room && extend_file(sim, &plan) ? malloc(sizeof plan) : NULL;
    void *added = physical ? sim_handles_add(&sim->physical_handles, physical) : NULL;
    if (!added) {
        free(physical);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *physical = plan;
    if (plan.device)
        plan.device->used += bytes;
    *handle = (uintptr_t)added;
    return CUDA_SUCCESS;
}

CUresult sim_find_physical(struct sim *sim, const char *call, CUmemGenericAllocationHandle handle,
                           struct physical **physical)
{
    *physical = sim_handles_find(&sim->physical_handles, (void *)(uintptr_t)handle);
    if (!*physical)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "stale handle: %s with memory that is released or not this machine's", call);
    return CUDA_SUCCESS;
}

bool sim_physical_map(struct sim *sim, struct physical *physical, uintptr_t address)
{
    if (mmap((void *)address, physical->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             sim->file, (off_t)physical->offset) == MAP_FAILED)
        return false;
    physical->references++;
    return true;
}

void sim_physical_release(struct sim *sim, struct physical *physical)
{
    if (--physical->references > 0)
        return;
    if (physical->device)
        physical->device->used -= physical->bytes;
    fallocate(sim->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)physical->offset,
              (off_t)physical->bytes);
    free(physical);
}

static CUresult release(CUmemGenericAllocationHandle handle)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct physical *physical;
    CU_TRY(sim_find_physical(sim, "cuMemRelease", handle, &physical));
    const struct sim_device *device = physical->device;
    sim_handles_remove(&sim->physical_handles, (void *)(uintptr_t)handle);
    sim_physical_release(sim, physical);
    return device ? sim_sticky_error(device) : CUDA_SUCCESS;
}

void sim_report_leaked_physical(struct sim *sim)
{
    for (uint32_t i = 0; i < sim->physical_handles.count; i++) {
        const struct physical *physical = sim->physical_handles.slots[i].object;
        if (physical)
            sim_report(sim, "leak: a handle to %" PRIu64 " bytes of physical memory",
                       physical->bytes);
    }
}

void sim_physical_close(struct sim *sim)
{
    for (uint32_t i = 0; i < sim->physical_handles.count; i++)
        if (sim->physical_handles.slots[i].object)
            sim_physical_release(sim, sim->physical_handles.slots[i].object);
    free(sim->physical_handles.slots);
    if (sim->file >= 0)
        close(sim->file);
}

void sim_install_physical(struct driver *driver)
{
    driver->MemGetAllocationGranularity = get_granularity;
    driver->MemCreate = create;
    driver->MemRelease = release;
}
