/* Looks inside the scheduler, for tests whose fixtures' names clash with its own. */
#ifndef BERTH_TESTS_SCHEDULER_INSIGHT_H
#define BERTH_TESTS_SCHEDULER_INSIGHT_H

#include <berth/task.h>

bool is_in_convoy(const berth_task *task);

/* On the first device, besides its dispatcher. */
unsigned launchers_started(const berth_context *context);

/* How many tasks the latest plan took in. Unlike a public call, this admits no mail. */
uint32_t tasks_planned(berth_context *context);

#endif
