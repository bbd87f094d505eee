/* Copying a box from one datum to another. */
#ifndef BERTH_RUNTIME_BOX_COPY_H
#define BERTH_RUNTIME_BOX_COPY_H

#include "runtime/context.h"

struct side {
    berth_data *data;
    const berth_box *given;
    struct span spans[BERTH_MAX_RANK];
    const struct span *box; /* those, or null for all */
};

/* On this rank, for sides that are known to match. Of `desc` it uses what an operation has. */
berth_status box_copy_here(const struct side *to, const struct side *from,
                           const berth_task_desc *desc);

/* Copies the elements that both have, for a resize. */
berth_status box_carry_over_here(berth_data *to, berth_data *from);

/* Puts the data's names before the calling thread's message. */
berth_status box_copy_refuse(const berth_data *to, const berth_data *from, berth_status status);

#endif
