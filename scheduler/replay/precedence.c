#include "scheduler/replay/precedence.h"

#include <stdlib.h>

enum {
    HORIZON = 1024, /* moves, beyond which no implied edge is found */
    WORDS = HORIZON / 64
};

/* Bit n is set if the move follows, however indirectly, the one that is n before it. */
struct ancestry {
    uint64_t words[WORDS];
};

static berth_status follow(struct precedence *precedence, uint32_t move, uint32_t leader)
{
    return leader == move ? BERTH_OK : VECTOR_PUSH(&precedence->candidates, leader);
}

berth_status precedence_note(struct precedence *precedence, const struct segment *segment,
                             struct hazard *hazard, bool writes)
{
    uint32_t move = segment->moves.count;
    if (hazard->writer)
        TRY(follow(precedence, move, hazard->writer - 1));
    if (!writes) {
        TRY(VECTOR_PUSH(&precedence->readings, (struct reading){move, hazard->readers}));
        hazard->readers = precedence->readings.count;
        return BERTH_OK;
    }
    for (uint32_t next = hazard->readers; next; next = precedence->readings.items[next - 1].earlier)
        TRY(follow(precedence, move, precedence->readings.items[next - 1].move));
    *hazard = (struct hazard){.writer = move + 1};
    return BERTH_OK;
}

static int latest_first(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a < b) - (a > b);
}

static void inherit(struct ancestry *heir, const struct ancestry *leader, uint32_t distance)
{
    uint32_t words = distance / 64;
    uint32_t bits = distance % 64;
    for (uint32_t word = words; word < WORDS; word++) {
        heir->words[word] |= leader->words[word - words] << bits;
        if (bits && word > words)
            heir->words[word] |= leader->words[word - words - 1] >> (64 - bits);
    }
}

berth_status precedence_add_move(struct precedence *precedence, struct segment *segment,
                                 struct move move)
{
    uint32_t own = segment->moves.count;
    struct ancestry ancestry = {{1}};
    uint32_t *candidates = precedence->candidates.items;
    uint32_t count = precedence->candidates.count;
    precedence->candidates.count = 0;
    if (count > 1)
        qsort(candidates, count, sizeof *candidates, latest_first);

    move.first_leader = segment->leaders.count;
    for (uint32_t index = 0; index < count; index++) {
        uint32_t leader = candidates[index];
        uint32_t distance = own - leader;
        bool near = distance < HORIZON;
        if (near ? ancestry.words[distance / 64] & BIT(distance % 64)
                 : index && leader == candidates[index - 1])
            continue;
        if (near)
            inherit(&ancestry, &precedence->ancestries.items[leader % HORIZON], distance);
        segment->moves.items[leader].followed = true;
        TRY(VECTOR_PUSH(&segment->leaders, leader));
    }
    if (own < HORIZON)
        TRY(VECTOR_PUSH(&precedence->ancestries, ancestry));
    precedence->ancestries.items[own % HORIZON] = ancestry;
    return VECTOR_PUSH(&segment->moves, move);
}

void precedence_destroy(struct precedence *precedence)
{
    free(precedence->readings.items);
    free(precedence->candidates.items);
    free(precedence->ancestries.items);
}
