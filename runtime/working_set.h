/* Checks that compare a task's dependencies with each other. They are too slow for every task, and
 * are made only where a quick tally leaves a doubt. */
#ifndef BERTH_RUNTIME_WORKING_SET_H
#define BERTH_RUNTIME_WORKING_SET_H

#include "runtime/draft.h"

static inline bool takes_device_room(const berth_data *data, memory_id memory)
{
    return memory >= MEMORY_DEVICE && memory <= MEMORY_OF_TASK && memory != data->home_memory;
}

/* Refuses two writes of the same elements in different instances: neither would be the result. */
berth_status working_set_check_writes(const struct draft *draft);

/* Refuses a task that is over the budget wherever it may run. One that fits only some devices is
 * given to the first of them. */
berth_status working_set_check_fit(struct draft *draft);

#endif
