/* A look inside the scheduler, for tests whose fixtures cannot share a file with its headers. */
#ifndef BERTH_TESTS_SCHEDULER_COSTS_H
#define BERTH_TESTS_SCHEDULER_COSTS_H

#include <berth/body.h>

/* What the scheduler expects a task to take. For its body to call. */
double expected_seconds(const berth_task *task);

#endif
