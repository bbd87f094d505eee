/* Submitting a task on a grid, as a task for each member. */
#ifndef BERTH_RUNTIME_GRID_TASK_H
#define BERTH_RUNTIME_GRID_TASK_H

#include "runtime/draft.h"

/* For a draft that has a grid. Either all the members are posted, or none. */
berth_status grid_task_submit(const struct draft *draft, bool may_block);

/* The same for an open task. It admits the members, with all but the first held back, and on
 * success the caller holds the scheduler's lock. */
berth_status grid_task_admit(const struct draft *draft, berth_task **first);

/* As draft_model, for each member. */
berth_status grid_task_model(const struct draft *draft, model_visitor *visit, void *user);

#endif
