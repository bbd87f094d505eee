/* The calls that all ranks must make alike. Each rank sends their fingerprints to the next, round a
 * ring, and holds those of the rank before against its own. */
#ifndef BERTH_SCHEDULER_COURIER_JOURNAL_H
#define BERTH_SCHEDULER_COURIER_JOURNAL_H

#include "scheduler/courier/note.h"
#include "support/bits.h"
#include "support/status.h"

#include <stdatomic.h>

struct courier;

enum {
    /* The most calls that a rank may be ahead of the one before. That also bounds the notes that
     * can come before their parcels. */
    MOST_LEAD = 32768,
    CALL_NAME_BYTES = 19
};

enum call_type {
    CALL_CREATE,
    CALL_DEFINE,
    CALL_SET_REDUCER,
    CALL_SUBMIT,
    CALL_COPY_BOX,
    CALL_RESIZE,
    CALL_DISCARD,
    CALL_GATHER,
    CALL_ACQUIRE,
    CALL_WAIT_FOR_DATUM,
    CALL_UNWRAP,
    CALL_DESTROY_DATUM,
    CALL_WAIT,
    CALL_DESTROY
};

struct call {
    uint64_t fingerprint; /* of it and all before */
    uint32_t datum;       /* the number of its first, or zero */
    uint8_t type;
    char name[CALL_NAME_BYTES]; /* the start of its task's or datum's, with no null if it is full */
};

struct journal {
    /* A ring of twice the lead, so that an alarm can still read those that were just cleared. */
    struct call *calls;
    char gap1[CACHE_LINE];
    _Atomic uint64_t written;
    char gap2[CACHE_LINE];
    _Atomic uint64_t cleared; /* both sent and checked */

    /* These belong to the courier. */
    uint64_t sent, checked;
    double sent_at;
    struct queue unchecked; /* notes from the rank before */
};

berth_status journal_start(struct journal *journal);
void journal_destroy(struct journal *journal);

/* For one writer at a time, which needs no lock. */
static inline bool journal_has_room(const struct journal *journal)
{
    return journal->written - journal->cleared < MOST_LEAD;
}

/* The writer fills in the next call, and then enters it. */
struct call *journal_next(struct journal *journal);
void journal_enter(struct courier *courier);

/* For whoever has the role. The first returns whether it did anything. */
bool journal_advance(struct courier *courier);
void journal_hear(struct courier *courier, const struct note *note);

/* Adds to the calling thread's message what this rank did as that call, if that is known. */
void journal_add_own_call(const struct courier *courier, uint64_t number);

#endif
