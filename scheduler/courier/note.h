/* What ranks tell each other. They are taken to have the same byte order. */
#ifndef BERTH_SCHEDULER_COURIER_NOTE_H
#define BERTH_SCHEDULER_COURIER_NOTE_H

#include "support/list.h"

#include <berth/network.h>

enum note_type {
    /* The sender of a parcel posts one of these three, */
    NOTE_VALUE,   /* the bytes themselves */
    NOTE_OFFER,   /* of too many for that */
    NOTE_SPOILED, /* a status and its message */
    /* and an offer always gets one of these two. */
    NOTE_ACCEPT,
    NOTE_DECLINE,
    NOTE_CREDIT, /* `key` bytes of values have been taken */

    NOTE_VOTE,    /* a status and its message, up the tree of ranks */
    NOTE_VERDICT, /* and down again */
    NOTE_CALLS,   /* fingerprints, from call number `key` on */
    NOTE_ALARM    /* a status and its message; if the ranks diverged, at call number `key` */
};

/* Its body follows it. */
struct note {
    uint16_t type;
    uint16_t status;
    int32_t from;
    uint64_t key;
    uint64_t bytes; /* of the body, or else of what is offered */
};

enum {
    MOST_BODY_BYTES = BERTH_MAX_NOTE_BYTES - sizeof(struct note),
    /* Values wait at their receiver outside any budget. So those that are much larger than an offer
     * go unasked only while the sender has credit there. */
    MOST_FREE_BYTES = 256,
    CREDIT_BYTES = 256 << 10
};

static inline void *note_body(const struct note *note)
{
    return (struct note *)note + 1;
}

static inline uint64_t note_size(const struct note *note)
{
    return sizeof *note + (note->type == NOTE_OFFER ? 0 : note->bytes);
}

/* One that cannot be acted on yet. */
struct kept_note {
    struct node node;
    struct note note;
};

#endif
