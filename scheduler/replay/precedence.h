/* Which of a segment's moves follow which. An edge that others imply is left out, since each one
 * slows the building and the running of a graph. */
#ifndef BERTH_SCHEDULER_REPLAY_PRECEDENCE_H
#define BERTH_SCHEDULER_REPLAY_PRECEDENCE_H

#include "scheduler/replay/segment.h"

/* Who has used some bytes. Unused when zeroed. */
struct hazard {
    uint32_t writer;  /* the move, plus one */
    uint32_t readers; /* the latest reading since then, likewise */
};

struct reading {
    uint32_t move, earlier;
};

/* Empty when zeroed. */
struct precedence {
    VECTOR(struct reading) readings;
    VECTOR(uint32_t) candidates;
    VECTOR(struct ancestry) ancestries; /* of the latest moves, as a ring */
};

/* Notes a use by the move that is to be added next. */
berth_status precedence_note(struct precedence *precedence, const struct segment *segment,
                             struct hazard *hazard, bool writes);

berth_status precedence_add_move(struct precedence *precedence, struct segment *segment,
                                 struct move move);

void precedence_destroy(struct precedence *precedence);

#endif
