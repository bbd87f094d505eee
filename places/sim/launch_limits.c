#include "places/sim/launch_limits.h"

#include "support/bits.h"
#include "support/status.h"

#include <inttypes.h>

enum {
    MOST_PARAMETER_BYTES = 32764
};

static berth_status check_limit(const char *what, uint64_t asked, uint64_t most)
{
    if (asked <= most)
        return BERTH_OK;
    return FAIL(BERTH_ERROR_INVALID,
                "its kernel's %s is %" PRIu64 ", but an H100 takes at most %" PRIu64, what, asked,
                most);
}

berth_status sim_check_launch(const berth_kernel *kernel, uint64_t parameter_bytes)
{
    const uint32_t *grid = kernel->grid, *block = kernel->block;
    TRY(check_limit("`grid[0]`", grid[0], INT32_MAX));
    TRY(check_limit("`grid[1]`", grid[1], UINT16_MAX));
    TRY(check_limit("`grid[2]`", grid[2], UINT16_MAX));
    TRY(check_limit("`block[0]`", block[0], SIM_MOST_THREADS));
    TRY(check_limit("`block[1]`", block[1], SIM_MOST_THREADS));
    TRY(check_limit("`block[2]`", block[2], 64));
    uint64_t threads = max_u64(block[0], 1) * max_u64(block[1], 1) * max_u64(block[2], 1);
    TRY(check_limit("count of threads in a block", threads, SIM_MOST_THREADS));
    TRY(check_limit("`shared_bytes`", kernel->shared_bytes, SIM_MOST_SHARED_BYTES));
    return check_limit("size of parameters", parameter_bytes, MOST_PARAMETER_BYTES);
}

bool sim_can_launch(const CUDA_KERNEL_NODE_PARAMS *launch)
{
    const berth_kernel kernel = {
        .grid = {launch->gridDimX, launch->gridDimY, launch->gridDimZ},
        .block = {launch->blockDimX, launch->blockDimY, launch->blockDimZ},
        .shared_bytes = launch->sharedMemBytes,
    };
    for (int axis = 0; axis < 3; axis++)
        if (kernel.grid[axis] == 0 || kernel.block[axis] == 0)
            return false;
    return sim_check_launch(&kernel, 0) == BERTH_OK;
}
