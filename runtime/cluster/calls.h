/* What the public calls are, on a context that spans ranks. Their arguments are not null. */
#ifndef BERTH_RUNTIME_CLUSTER_CALLS_H
#define BERTH_RUNTIME_CLUSTER_CALLS_H

#include "runtime/box_copy.h"

#include <berth/ranks.h>

berth_status cluster_submit(berth_context *context, const berth_task_desc *desc,
                            berth_task_sizes sizes, bool may_block);

/* For sides that match, and are not empty. */
berth_status cluster_copy_box(const struct side *to, const struct side *from,
                              const berth_task_desc *desc);

berth_status cluster_carry_over(berth_data *to, berth_data *from);

/* For a datum that this rank has just made. */
berth_status cluster_share(berth_data *data, int owner);
void sharing_free(struct sharing *sharing);

/* Before the datum gets another reducer, which `facts` stand for. */
berth_status cluster_note_reducer(berth_data *data, uint64_t facts);

berth_status cluster_discard(berth_data *data);
void cluster_destroy_datum(berth_data *data);
berth_status cluster_unwrap(berth_data *data);
berth_status cluster_wait_for_datum(berth_data *data);
berth_status cluster_wait(berth_context *context);

/* Before and after this rank acquires the datum, whatever comes of that. */
berth_status cluster_begin_acquire(berth_data *data, berth_mode mode);
berth_status cluster_end_acquire(berth_data *data, berth_mode mode);

/* For the context's destruction. The first is a wait. The second follows once all is idle, and
 * blocks until that is so on every rank. */
berth_status cluster_last_wait(berth_context *context);
void cluster_part(berth_context *context);

uint64_t cluster_tasks_foreign(const berth_context *context);

#endif
