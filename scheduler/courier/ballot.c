#include "scheduler/courier/ballot.h"

#include "scheduler/courier/wire.h"

/* A rank's branch is a run of ranks, and its parent is that rank without its lowest bit. */
#define EACH_CHILD(child, network)                       \
    for (int64_t gap = 1, child = (network)->rank + gap; \
         !((network)->rank & gap) && (child) < (network)->ranks; (child) += gap, gap *= 2)

static struct ballot *ballot_for(struct courier *courier, uint64_t key)
{
    return &courier->ballots[key == FAREWELL_KEY ? BALLOT_FAREWELL : BALLOT_WAIT];
}

static void count(struct courier *courier, const struct note *vote, const char *message)
{
    struct ballot *ballot = ballot_for(courier, vote->key);
    struct verdict *so_far = &ballot->so_far;
    ballot->disputed |= ballot->votes && vote->key != ballot->key;
    ballot->key = vote->key;
    ballot->votes++;
    if (vote->status == BERTH_OK || (so_far->status != BERTH_OK && so_far->rank < vote->from))
        return;
    so_far->status = (berth_status)vote->status;
    so_far->rank = vote->from;
    wire_sign(courier, message, so_far->message);
}

static void vote_and_wait(struct courier *courier, uint64_t key, berth_status status)
{
    struct note vote = {NOTE_VOTE, (uint16_t)status, courier->network.rank, .key = key};
    count(courier, &vote, berth_last_error());
    courier_ask(courier, ballot_for(courier, key));
}

berth_status ballot_hold(struct courier *courier, uint64_t key, berth_status vote)
{
    TRY(scheduler_check_fault(courier->scheduler));
    vote_and_wait(courier, key, vote);
    TRY(scheduler_check_fault(courier->scheduler));
    const struct verdict *verdict = &courier->ballots[BALLOT_WAIT].last;
    return verdict->status == BERTH_OK ? BERTH_OK : FAIL(verdict->status, "%s", verdict->message);
}

void ballot_say_farewell(struct courier *courier)
{
    vote_and_wait(courier, FAREWELL_KEY, BERTH_OK);
}

/* After a fault, the caller may have stopped waiting for it. */
static void proclaim(struct courier *courier, struct ballot *ballot)
{
    struct note verdict = {NOTE_VERDICT, (uint16_t)ballot->last.status, .key = ballot->key};
    EACH_CHILD(child, &courier->network)
        wire_post_status(courier, (int)child, verdict, ballot->last.message);
    if (ballot->key == FAREWELL_KEY && courier->state == LINE_OPEN)
        courier->state = LINE_DONE;
    if (courier->asked == ballot)
        courier_answer(courier);
}

static unsigned count_voters(const berth_network *network)
{
    unsigned voters = 1;
    EACH_CHILD(child, network)
        voters++;
    return voters;
}

bool ballot_advance(struct courier *courier)
{
    struct ballot *ballot = courier->asked;
    if (!ballot || ballot->disputed || ballot->votes < count_voters(&courier->network))
        return false;
    ballot->votes = 0;
    ballot->last = ballot->so_far;
    ballot->so_far.status = BERTH_OK;
    int rank = courier->network.rank;
    struct note vote = {NOTE_VOTE, (uint16_t)ballot->last.status, .key = ballot->key};
    if (rank == 0)
        proclaim(courier, ballot);
    else
        wire_post_status(courier, rank & (rank - 1), vote, ballot->last.message);
    return true;
}

void ballot_hear(struct courier *courier, const struct note *note)
{
    if (note->type == NOTE_VOTE) {
        count(courier, note, note_body(note));
        return;
    }
    struct ballot *ballot = ballot_for(courier, note->key);
    ballot->last.status = (berth_status)note->status;
    if (note->status != BERTH_OK)
        wire_sign(courier, note_body(note), ballot->last.message);
    proclaim(courier, ballot);
}
