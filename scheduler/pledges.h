/* Has the simulator hold a task to what it declared. Call these without the lock. */
#ifndef BERTH_SCHEDULER_PLEDGES_H
#define BERTH_SCHEDULER_PLEDGES_H

#include "places/machine.h"
#include "scheduler/task.h"

/* Each returns null if the driver, which may be null itself, does not watch. */
struct watch *pledges_watch_now(struct driver *driver, const berth_task *task);
struct watch *pledges_watch_stream(const struct device *device, const berth_task *task);

/* As the driver's `end_watch`, but the watch may be null. */
static inline berth_status pledges_end_watch(struct driver *driver, struct watch *watch)
{
    return watch ? HOOK(driver, end_watch)(watch) : BERTH_OK;
}

#endif
