/* A model of a memory that evicts what is needed farthest in the future. */
#ifndef BERTH_SCHEDULER_FUTURE_TRAFFIC_H
#define BERTH_SCHEDULER_FUTURE_TRAFFIC_H

#include "scheduler/future/outline.h"

/* The bytes that go up and down if the steps run one by one in `outline->order`. */
uint64_t traffic_of_order(struct outline *outline, uint64_t room);

/* The most bytes that the devices would hold with room for all, if temporaries go after their last
 * use. */
uint64_t peak_of_order(struct outline *outline);

#endif
