/* Which earlier tasks a task depends on. The scheduler never knows that: it forgets a task once it
 * is issued. So this keeps, for each datum, its last writers and the readers since. Tasks must come
 * in an order in which they could have run. */
#ifndef BERTH_SCHEDULER_TRACE_LINEAGE_H
#define BERTH_SCHEDULER_TRACE_LINEAGE_H

#include "scheduler/trace/activity.h"
#include "support/map.h"

/* A node of the graph. Those of one launch share an activity. */
struct forebear {
    uint64_t node;
    struct activity *activity;
    bool gave_value; /* rather than just having to come first */
};

struct lineage {
    struct map histories; /* by datum */
    VECTOR(struct forebear) found;
};

/* Sets `found` to the task's forebears, each once, until the next call of any of these. */
berth_status lineage_find(struct lineage *lineage, const berth_task *task);

berth_status lineage_add(struct lineage *lineage, const berth_task *task, uint64_t node,
                         struct activity *activity);

void lineage_forget(struct lineage *lineage, const berth_data *data);
void lineage_destroy(struct lineage *lineage);

#endif
