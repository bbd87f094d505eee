/* The record of a cause, shared by all that it spoils. References are counted under the
 * scheduler's lock; the rest never changes. */
#ifndef BERTH_SCHEDULER_FAILURE_H
#define BERTH_SCHEDULER_FAILURE_H

#include "support/status.h"

struct failure {
    uint64_t references;
    uint64_t serial; /* of the job that failed */
    uint16_t step;
    berth_status status;
    const char *message;
};

/* Takes the calling thread's message. With no memory for that, gives a stand-in: never null. */
struct failure *failure_new(berth_status status, uint64_t serial);

/* These accept null. */
struct failure *failure_share(struct failure *failure);
void failure_drop(struct failure *failure);

/* Sets where in the program a failure came, before it is shared. Returns it. */
struct failure *failure_place(struct failure *failure, uint64_t serial, uint16_t step);

/* Whichever came first in the program; `a` if neither did. */
struct failure *failure_earlier(struct failure *a, struct failure *b);

/* Keeps in `*slot` whichever came first in the program. */
void failure_keep_first(struct failure **slot, struct failure *failure);

/* Empties `*slot`, and returns what it held as a status and the calling thread's message. */
berth_status failure_report(struct failure **slot);

#endif
