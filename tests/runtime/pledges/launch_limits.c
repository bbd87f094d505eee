/* The simulator launches no kernel, but holds its descriptor to what a GPU could launch. */
#include "tests/runtime/pledges/suspects.h"

static berth_status submit_kernel(struct rig *rig, berth_exec on, berth_kernel kernel)
{
    kernel.function = &idle_kind;
    return BERTH_SUBMIT(rig->context, .kind = &idle_kind, .on = on, .kernel = &kernel);
}

TEST(a_launch_that_no_gpu_takes_is_refused, ON_H100X1)
{
    const berth_exec device = berth_exec_device(0);
    const berth_kernel too_wide = {.block = {32, 33}};
    EXPECT_OK(submit_kernel(rig, device, (berth_kernel){.grid = {1, 65535}, .block = {32, 32}}));
    EXPECT_OK(submit_kernel(rig, berth_exec_host(), too_wide));
    EXPECT_ERROR(submit_kernel(rig, device, too_wide), BERTH_ERROR_INVALID,
                 "threads in a block is 1056", "at most 1024");
    EXPECT_ERROR(submit_kernel(rig, device, (berth_kernel){.grid = {1, 65536}}),
                 BERTH_ERROR_INVALID, "`grid[1]` is 65536");
}
