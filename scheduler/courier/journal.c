#include "scheduler/courier/journal.h"

#include "scheduler/courier/wire.h"
#include "scheduler/spoil.h"

#include <inttypes.h>
#include <stdlib.h>

static const double LONGEST_SILENCE = 5e-3;

enum {
    RING = 2 * MOST_LEAD,
    CALLS_PER_NOTE = MOST_BODY_BYTES / sizeof(uint64_t),
    CALLS_PER_RING = MOST_LEAD / 4 /* of the courier's bell */
};

berth_status journal_start(struct journal *journal)
{
    journal->calls = heap_allocate(RING * sizeof *journal->calls);
    return journal->calls ? BERTH_OK : NO_HEAP("a context");
}

void journal_destroy(struct journal *journal)
{
    for (struct node *kept; (kept = queue_pop(&journal->unchecked));)
        free(kept);
    free(journal->calls);
}

struct call *journal_next(struct journal *journal)
{
    prefetch_to_write(&journal->calls[(journal->written + 8) % RING]);
    return &journal->calls[journal->written % RING];
}

void journal_enter(struct courier *courier)
{
    uint64_t written = courier->journal.written + 1;
    atomic_store_explicit(&courier->journal.written, written, memory_order_release);
    if (written % CALLS_PER_RING == 0)
        bell_ring(&courier->role.bell);
}

static void add_call(const struct courier *courier, const struct call *call)
{
    static const char *const deeds[] = {[CALL_CREATE] = "made the context, with its copy budget",
                                        [CALL_DEFINE] = "defined datum",
                                        [CALL_SET_REDUCER] = "set the reducer of datum",
                                        [CALL_SUBMIT] = "submitted task",
                                        [CALL_COPY_BOX] = "copied a box to datum",
                                        [CALL_RESIZE] = "resized datum",
                                        [CALL_DISCARD] = "discarded datum",
                                        [CALL_GATHER] = "gathered datum",
                                        [CALL_ACQUIRE] = "acquired datum",
                                        [CALL_WAIT_FOR_DATUM] = "waited for datum",
                                        [CALL_UNWRAP] = "unwrapped datum",
                                        [CALL_DESTROY_DATUM] = "destroyed datum",
                                        [CALL_WAIT] = "waited for the context",
                                        [CALL_DESTROY] = "destroyed the context"};
    set_message("%s; there rank %d %s", berth_last_error(), courier->network.rank,
                deeds[call->type]);
    if (call->name[0])
        set_message("%s \"%.*s\"", berth_last_error(), CALL_NAME_BYTES, call->name);
    if (call->type == CALL_SUBMIT && call->datum)
        set_message("%s, first naming datum number %u", berth_last_error(), call->datum);
}

void journal_add_own_call(const struct courier *courier, uint64_t number)
{
    const struct journal *journal = &courier->journal;
    if (number < journal->written && number + MOST_LEAD >= journal->cleared)
        add_call(courier, &journal->calls[number % RING]);
}

static void report_divergence(struct courier *courier, int other, uint64_t number)
{
    set_message("ranks %d and %d diverged at call %" PRIu64 " on the context", other,
                courier->network.rank, number);
    journal_add_own_call(courier, number);
    spoil_everything_for(courier->scheduler, BERTH_ERROR_DIVERGED);
    wire_raise_alarm(courier, number);
}

/* Goes as far into the oldest note as this rank has come. Returns whether that was any further. */
static bool check(struct courier *courier, uint64_t written)
{
    struct journal *journal = &courier->journal;
    struct kept_note *kept = CONTAINER(journal->unchecked.first, struct kept_note, node);
    if (!kept || journal->checked == written)
        return false;
    const struct note *note = &kept->note;
    const uint64_t *theirs = note_body(note);
    uint64_t end = note->key + note->bytes / sizeof *theirs;
    for (uint64_t *next = &journal->checked; *next < min_u64(end, written); ++*next) {
        if (theirs[*next - note->key] != journal->calls[*next % RING].fingerprint) {
            report_divergence(courier, note->from, *next);
            return true;
        }
    }
    if (journal->checked == end)
        free(queue_pop(&journal->unchecked));
    return true;
}

static bool pass_on(struct courier *courier, uint64_t written)
{
    struct journal *journal = &courier->journal;
    uint64_t count = min_u64(written - journal->sent, CALLS_PER_NOTE);
    if (!count || (count < CALLS_PER_NOTE && !courier->asker &&
                   clock_seconds() - journal->sent_at < LONGEST_SILENCE))
        return false;
    struct note note = {NOTE_CALLS, .key = journal->sent, .bytes = count * sizeof(uint64_t)};
    uint64_t *fingerprints = (uint64_t *)courier->draft_body;
    while (count--)
        *fingerprints++ = journal->calls[journal->sent++ % RING].fingerprint;
    journal->sent_at = clock_seconds();
    wire_post(courier, (courier->network.rank + 1) % courier->network.ranks, note);
    return true;
}

bool journal_advance(struct courier *courier)
{
    struct journal *journal = &courier->journal;
    if (courier->scheduler->fault)
        return false;
    uint64_t written = journal->written;
    if (courier->network.ranks == 1)
        journal->sent = journal->checked = written;
    if (check(courier, written) || pass_on(courier, written))
        return true;
    uint64_t cleared = min_u64(journal->sent, journal->checked);
    if (journal->cleared != cleared)
        journal->cleared = cleared;
    if (courier->asker && !courier->asked && journal_has_room(journal))
        courier_answer(courier);
    return false;
}

void journal_hear(struct courier *courier, const struct note *note)
{
    struct kept_note *kept = courier->scheduler->fault ? NULL : wire_keep(courier, note);
    if (kept)
        queue_push(&courier->journal.unchecked, &kept->node);
}
