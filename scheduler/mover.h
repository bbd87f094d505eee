/* A device's mover carries out the copies that need a CPU. */
#ifndef BERTH_SCHEDULER_MOVER_H
#define BERTH_SCHEDULER_MOVER_H

#include "scheduler/scheduler.h"

/* Carries out one, letting go of the lock. Returns whether there was any. */
bool mover_step(struct gpu *gpu);

#endif
