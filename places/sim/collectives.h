/* Communicators, and the twins that run on all their ranks together. */
#ifndef BERTH_PLACES_SIM_COLLECTIVES_H
#define BERTH_PLACES_SIM_COLLECTIVES_H

#include "places/sim/timeline.h"

/* What a communicator's handle stands for. */
struct rank {
    struct clique *clique;
    void *handle; /* null once it is destroyed */
    int ordinal;
    bool aborted;
    uint64_t launched;
    uint64_t thread, group; /* of its last launch; the group is zero for none */
    struct stream *stream;  /* that has its part of the next collective, as of the last roll call */
};

/* Ranks that were made together. It lasts as long as the machine. */
struct clique {
    struct node node;
    uint64_t turn; /* how many collectives have run */
    int count;
    struct rank ranks[];
};

/* In communicators.c. */

/* Checks a launch with a communicator, and finds its rank. */
CUresult sim_find_rank(struct sim *sim, const struct twin *twin, const struct stream *stream,
                       struct rank **rank);

/* Makes a twin its rank's next part, just before it is enqueued. */
void sim_enlist(struct sim *sim, struct stream *stream, struct operation *operation,
                struct rank *rank, const char *name);

/* NCCL launches nothing until the group ends, so an event recorded before that misses it. */
void sim_check_launched(struct sim *sim, const struct stream *stream);

bool sim_others_are_launching(const struct sim *sim);
void sim_report_leaked_communicators(struct sim *sim);
void sim_communicators_close(struct sim *sim);

/* In collectives.c. */

/* For a stream whose head is a part that is due. It waits for the other ranks, runs with them, and
 * then starts again as a twin that only takes time. */
void sim_gather(struct sim *sim, struct stream *stream);

/* Has the waiting parts look again, at that time, at whether they can go on. */
void sim_recall_parts(struct sim *sim, double time);

/* Reports and aborts the collectives that will wait for ever. False if there are none. */
bool sim_break_deadlock(struct sim *sim);

/* For a thread that has nothing to step: returns when there may be something. */
void sim_await_progress(struct sim *sim);

#endif
