/* A model of a memory that evicts what is needed farthest in the future. */
#ifndef BERTH_SCHEDULER_FUTURE_TRAFFIC_H
#define BERTH_SCHEDULER_FUTURE_TRAFFIC_H

#include "scheduler/future/outline.h"

/* The bytes that go up and down if the steps run one by one in `outline->order`. */
uint64_t traffic_of_order(struct outline *outline, uint64_t room);

#endif
