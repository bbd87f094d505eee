/* Checks that compare a task's dependencies with each other. They are too slow for every task, and
 * are made only where a quick tally leaves a doubt. */
#ifndef BERTH_RUNTIME_WORKING_SET_H
#define BERTH_RUNTIME_WORKING_SET_H

#include "runtime/draft.h"

/* The most room that the datum's instance in the memory takes on any one device. */
static inline uint64_t most_device_room(const berth_data *data, memory_id memory)
{
    if (is_composite_memory(memory))
        return annex_of(&data->context->scheduler.annexes, memory)->mosaic->bytes;
    bool on_device = is_device_memory(memory) || memory == MEMORY_OF_TASK;
    return on_device && memory != data->home_memory ? block_bytes(data->bytes) : 0;
}

/* Refuses two writes of the same elements in different instances: neither would be the result. */
berth_status working_set_check_writes(const struct draft *draft);

/* Refuses a task that is over the budget wherever it may run. One that fits only some devices is
 * given to the first of them. */
berth_status working_set_check_fit(struct draft *draft);

#endif
