/* A convoy is a run of brief tasks that need nothing but their launches: their data are current on
 * the device, and the order of one stream meets all that each must follow. So a task can go with
 * its predecessors rather than after them, and the whole run costs one round of the dispatcher.
 *
 * The tasks stay in their data's queues until they have been launched, and only then are their
 * accesses committed. So after a failure the rest simply go the ordinary way. */
#ifndef BERTH_SCHEDULER_CONVOY_H
#define BERTH_SCHEDULER_CONVOY_H

#include "scheduler/scheduler.h"

/* Launches one, led by the first ready task, if that can lead one. It lets go of the lock, and is
 * for whoever has the dispatcher's role. Returns whether there was one. */
bool convoy_run(struct gpu *gpu);

#endif
