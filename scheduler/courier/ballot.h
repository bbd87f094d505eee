/* How all ranks come to one status: votes go up a binomial tree, and the verdict comes down. */
#ifndef BERTH_SCHEDULER_COURIER_BALLOT_H
#define BERTH_SCHEDULER_COURIER_BALLOT_H

#include "scheduler/courier/note.h"
#include "support/status.h"

struct courier;

/* A rank votes again only once it has the verdict, so one of each is open at most. */
enum {
    BALLOT_WAIT,
    BALLOT_FAREWELL,
    BALLOTS
};

/* The farewell's. Any other ballot's is the fingerprint of the calls so far. */
#define FAREWELL_KEY 0

struct verdict {
    berth_status status;
    int rank; /* the first of the branch that it came from */
    char message[MESSAGE_BYTES];
};

struct ballot {
    uint64_t key;
    unsigned votes; /* this rank's and its children's */
    bool disputed;  /* their keys differ, which the journals are about to show */
    struct verdict so_far, last;
};

/* Blocks until every rank has voted, and returns the lowest one's failure. That is the scheduler's
 * fault, if it comes to have one. This rank's message is the calling thread's. */
berth_status ballot_hold(struct courier *courier, uint64_t key, berth_status vote);

/* Blocks until no rank has anything more to say or to hear, faults or not. */
void ballot_say_farewell(struct courier *courier);

/* For whoever has the role. The first returns whether it did anything. */
bool ballot_advance(struct courier *courier);
void ballot_hear(struct courier *courier, const struct note *note);

#endif
