/* The submitting side of reductions (scheduler/reduction.h). One opens with its first contributor,
 * and its closer is posted when something else needs the datum. */
#ifndef BERTH_RUNTIME_REDUCE_H
#define BERTH_RUNTIME_REDUCE_H

#include "runtime/draft.h"

/* For a dependency that reduces, which it notes in the draft. Needs no lock. */
berth_status reduce_check(struct draft *draft, const berth_dep *dep);

berth_status reduce_refuse_for_no_reducer(const berth_data *data);

/* Call all but the last of the rest with the submission lock. */

/* Whether an access of a task that is not yet posted is a contribution. */
static inline bool access_contributes(const struct access *access)
{
    return access->commutes && !access->gates;
}

/* For a contributor that has been built. The first may fail, and changes nothing that shows. The
 * second follows it when the task is sure to be posted. */
berth_status reduce_prepare(const struct draft *draft, const berth_task *task);
void reduce_join(berth_task *task);

/* These cannot fail. They do nothing where no reduction is open. */
void reduce_close(berth_data *data);
void reduce_close_all(berth_context *context);

/* Takes the reducer from a datum that has one. Its `reduction` goes with the stand-in. */
void reduce_detach(berth_data *data);

/* For a datum with a `reduction`, which the scheduler has done with. Call it with no lock. */
void reduce_forget(berth_data *data);

#endif
