/* A group is a set of tasks with a wait, a cancellation and an error of its own. */
#ifndef BERTH_GROUP_H
#define BERTH_GROUP_H

#include <berth/context.h>

typedef struct berth_group berth_group;

BERTH_API berth_status berth_group_create(berth_context *context, berth_group **group);

/* Gives up the handle; the tasks still run, and a wait on the context reports their failures.
 * Never blocks. Null is ignored. */
BERTH_API void berth_group_destroy(berth_group *group);

/* Blocks until the tasks put in the group before the call have finished. Returns the first cause
 * of a failed, skipped or cancelled task since the last such report. Writes nothing home: wait on
 * the data for that. */
BERTH_API berth_status berth_group_wait(berth_group *group);

/* The same, but returns BERTH_NOT_READY once `seconds` have passed on the machine's clock. */
BERTH_API berth_status berth_group_wait_for(berth_group *group, double seconds);

/* The same without blocking. */
BERTH_API berth_status berth_group_test(berth_group *group);

/* Skips the group's tasks that have not started, which spoils what they write. The few dozen
 * that a device is being handed count as started. Tasks put in the group later run as usual. Does
 * not block. */
BERTH_API berth_status berth_group_cancel(berth_group *group);

#endif
