/* What an H100 refuses of a launch, whatever the kernel. */
#ifndef BERTH_PLACES_SIM_LAUNCH_LIMITS_H
#define BERTH_PLACES_SIM_LAUNCH_LIMITS_H

#include "places/driver.h"

enum {
    SIM_MOST_THREADS = 1024,
    SIM_MOST_SHARED_BYTES = 227 << 10 /* for a kernel that has asked for more than 48 KiB */
};

/* The hook of this name. */
berth_status sim_check_launch(const berth_kernel *kernel, uint64_t parameter_bytes);

bool sim_can_launch(const CUDA_KERNEL_NODE_PARAMS *launch);

#endif
