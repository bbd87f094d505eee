/* The role that talks to other ranks. One thread has it at a time: a worker that is between tasks,
 * its own thread when no worker is, or in virtual time a caller. Only that thread calls the
 * network, and it lets go of the scheduler's lock to do so. */
#ifndef BERTH_SCHEDULER_COURIER_COURIER_H
#define BERTH_SCHEDULER_COURIER_COURIER_H

#include "scheduler/courier/ballot.h"
#include "scheduler/courier/journal.h"
#include "scheduler/scheduler.h"
#include "support/map.h"

enum line_state {
    LINE_UNJOINED,
    LINE_OPEN,
    LINE_DONE,  /* all ranks have said farewell */
    LINE_BROKEN /* and closed */
};

/* Of the values that went in notes, between this rank and another. */
struct account {
    uint64_t sent;  /* and not yet known to be taken */
    uint64_t taken; /* and not yet reported */
};

struct courier {
    struct scheduler *scheduler;
    berth_network network;
    struct journal journal;
    atomic_uint steps;

    /* Guarded by the scheduler's lock. */
    struct role role;
    unsigned stand_ins; /* workers that are between tasks */
    enum line_state state;
    struct job_queue ready;
    struct list waiting; /* parcels, for a note or a transfer */
    uint64_t transfers;  /* under way; a network may move them only while it is polled */
    struct ballot ballots[BALLOTS];
    struct waiter *asker; /* a caller that waits for a ballot, or else for room in the journal */
    struct ballot *asked;
    double active_at;

    /* These belong to whoever has the role. */
    struct map expected; /* parcels that wait for a note, by key */
    struct map arrived;  /* notes that wait for their parcel */
    bool alarmed;        /* the other ranks know of the fault */
    bool wound_up;       /* and nothing waits for them in vain */
    struct note draft;
    char draft_body[MOST_BODY_BYTES];
    struct account accounts[]; /* by rank */
};

/* Call these without the lock. Nothing is sent or received between the first two. The last is for
 * a scheduler whose workers have stopped, and closes the network if it was joined. */
berth_status courier_start(struct scheduler *scheduler, const berth_network *network);
void courier_note_joined(struct courier *courier);
void courier_destroy(struct courier *courier);

/* Does what is due, unless another thread has the role. Returns whether anything was. It lets go
 * of the lock, and may leave chores to run. */
bool courier_step(struct courier *courier);

static inline bool courier_expects_news(const struct courier *courier)
{
    return courier && (courier->waiting.first || courier->asker);
}

/* Sees to it that some thread will take the ready parcels. */
static inline void courier_call(struct courier *courier)
{
    if (courier->ready.count && !courier->role.taken && !courier->stand_ins)
        bell_ring(&courier->role.bell);
}

/* Blocks until courier_answer. One caller may ask at a time. `ballot` may be null. */
void courier_ask(struct courier *courier, struct ballot *ballot);
void courier_answer(struct courier *courier);

#endif
