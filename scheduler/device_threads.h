/* Each device's two threads: its dispatcher and its mover. Call these without the lock. */
#ifndef BERTH_SCHEDULER_DEVICE_THREADS_H
#define BERTH_SCHEDULER_DEVICE_THREADS_H

#include "scheduler/gpu.h"

berth_status device_threads_start(struct gpu *gpu);

/* With no GPU, copies are so rare that the mover is started only once one may be needed. */
berth_status device_threads_need_mover(struct scheduler *scheduler);

/* Once the scheduler is stopping. */
void device_threads_stop(struct gpu *gpu);

#endif
