/* One submission, as a recording keeps it. Each is described as a task would be. */
#ifndef BERTH_RUNTIME_REPLAY_LINE_H
#define BERTH_RUNTIME_REPLAY_LINE_H

#include "runtime/draft.h"
#include "support/vector.h"

#include <berth/replay.h>

enum line_type {
    LINE_TASK,
    LINE_IO,
    LINE_COPY,     /* of the box that it reads to the box that it writes */
    LINE_PREFETCH, /* of what it reads */
    LINE_DISCARD,  /* of what it writes */
    LINE_FAREWELL, /* the same, for a temporary, whose instances stay for the next launch */
    LINE_LOOP      /* it reads its condition, if it has one */
};

/* It owns all that its description points to. */
struct line {
    enum line_type type;
    berth_task_desc desc;
    berth_kind kind;
    berth_kernel kernel;
    uint64_t task_count;         /* that it submits */
    VECTOR(berth_task *) models; /* those tasks, built; none unless all can go in a graph */

    berth_recording *body; /* of a loop; the recording's to free */
    uint64_t most_turns;
};

#define EACH_DEP(item, line)                        \
    for (const berth_dep *item = (line)->desc.deps; \
         (item) && (item) < (line)->desc.deps + (line)->desc.dep_count; (item)++)

/* For a draft that has been checked. It checks the rest that does not depend on earlier tasks. */
berth_status line_for_task(struct draft *draft, struct line **line);

/* For the other types, whose arguments have been checked. */
berth_status line_for_request(berth_context *context, enum line_type type,
                              const berth_task_desc *desc, struct line **line);

berth_status line_copy(const struct line *line, struct line **copy);
void line_drop_models(struct line *line);

/* Null is ignored. */
void line_free(struct line *line);

/* Makes the submission. It is not a loop. */
berth_status line_submit(berth_context *context, const struct line *line);

/* Whether the dependency touches anything. */
bool dep_has_effect(const berth_dep *dep);

#endif
