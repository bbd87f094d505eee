/* How two values of a datum become one, and the tasks of Berth's own that do it. Such a task sets
 * its first datum to the identity if it only writes that, and folds in its second, if it has one.
 */
#ifndef BERTH_SCHEDULER_REDUCER_H
#define BERTH_SCHEDULER_REDUCER_H

#include "scheduler/task.h"

#include <berth/reduction.h>

#include <stdalign.h>

struct scheduler;

/* The arguments of those tasks. */
struct reducer {
    alignas(16) char args[BERTH_MAX_REDUCER_ARGS]; /* first, where the caller's bodies look */
    berth_reducer desc;
    berth_machine *machine;
};

bool reducer_runs_on_host(const berth_reducer *reducer);
bool reducer_runs_on_devices(const berth_reducer *reducer, const struct scheduler *scheduler);

/* Makes a task with a zeroed header one of those, with no access yet. `reducer` must last as it. */
void reducer_begin_task(berth_task *task, const struct reducer *reducer);
void reducer_add_access(berth_task *task, berth_data *data, berth_mode mode);

/* Has it run on `device`, which may be ON_HOST, unless it has no body or no room there. */
void reducer_place_task(const struct scheduler *scheduler, berth_task *task, int device);

/* The same without that exception, and so without the lock. */
void reducer_seat_task(const struct scheduler *scheduler, berth_task *task, int device);

#endif
