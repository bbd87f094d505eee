/* Pinning memory that the caller already has. */
#include "places/sim/blocks.h"
#include "places/sim/call.h"
#include "places/sim/captures.h"
#include "places/sim/contexts.h"
#include "places/sim/timeline.h"

#include <stdio.h>
#include <stdlib.h>

static const unsigned KNOWN_FLAGS = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                                    CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY;

/* Whether the process may read all of the range, and write it if need be. True if it cannot tell.
 */
static bool can_be_pinned(const struct block *plan)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return true;
    uintptr_t reached = plan->range.begin;
    char *line = NULL, *rest;
    size_t capacity = 0;
    /* Lines rise by address, and start "7f00-7fff rw-p". */
    while (reached < plan->range.end && getline(&line, &capacity, maps) > 0) {
        uintptr_t begin = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (begin <= reached && reached < end && rest[1] == 'r' &&
            (rest[2] == 'w' || plan->read_only))
            reached = end;
    }
    free(line);
    (void)fclose(maps);
    return reached >= plan->range.end;
}

static CUresult register_range(void *memory, size_t bytes, unsigned flags)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    struct block plan = {
        .range.begin = (uintptr_t)memory,
        .bytes = bytes,
        .kind = BLOCK_REGISTERED,
        .read_only = flags & CU_MEMHOSTREGISTER_READ_ONLY,
    };
    CU_TRY(sim_need_healthy_context(sim, "cuMemHostRegister", &plan.device));
    CU_TRY(sim_unsafe_call(sim));
    if (!memory || bytes == 0 || flags & ~KNOWN_FLAGS ||
        __builtin_add_overflow(plan.range.begin, bytes, &plan.range.end))
        return CUDA_ERROR_INVALID_VALUE;
    const struct block *taken = sim_block_within(sim, &plan.range);
    if (taken)
        return taken->kind == BLOCK_REGISTERED ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                               : CUDA_ERROR_INVALID_VALUE;
    if (!sim->timing_only && !can_be_pinned(&plan))
        return CUDA_ERROR_INVALID_VALUE;
    if (!sim_block_register(sim, plan))
        return CUDA_ERROR_OUT_OF_MEMORY;
    sim_spend(sim, COST_PINNING_A_BYTE * (double)bytes);
    return CUDA_SUCCESS;
}

/* Like a free, this waits for all work, and still holds unfinished work against the caller. */
static CUresult unregister_range(void *memory)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct sim_device *device;
    CU_TRY(sim_need_context(sim, "cuMemHostUnregister", &device));
    CU_TRY(sim_unsafe_call(sim));
    struct block *block = sim_block_at(sim, (uintptr_t)memory);
    if (!block || block->kind != BLOCK_REGISTERED || block->range.begin != (uintptr_t)memory)
        return REFUSE(sim, block ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED,
                      "bad free: cuMemHostUnregister of %p, which starts no registration", memory);
    const struct access *unfinished = sim_stream_access_within(sim, &block->range);
    if (unfinished && !device->faulted)
        sim_report(sim, "freed too early: cuMemHostUnregister of %p is not ordered after %s",
                   memory, sim_describe(unfinished).text);
    sim_block_destroy(sim, block);
    sim_drain(sim);
    return sim_sticky_error(device);
}

static CUresult get_device_pointer(CUdeviceptr *alias, void *memory, unsigned flags)
{
    ENTER(CALL_PLAIN, COST_CALL);
    struct sim_device *device;
    CU_TRY(sim_need_healthy_context(sim, "cuMemHostGetDevicePointer", &device));
    const struct block *block = sim_block_at(sim, (uintptr_t)memory);
    if (flags != 0 || !sim_is_pinned(block) || block->freed)
        return CUDA_ERROR_INVALID_VALUE;
    /* As on an H100, the offset into a mapping is lost. */
    *alias = block->kind == BLOCK_MAPPED_HOST ? block->range.begin : (uintptr_t)memory;
    return CUDA_SUCCESS;
}

void sim_install_registrations(struct driver *driver)
{
    driver->MemHostRegister = register_range;
    driver->MemHostUnregister = unregister_range;
    driver->MemHostGetDevicePointer = get_device_pointer;
}
