/* Choosing the member that owns most of a block of a packed array. */
#ifndef BERTH_PLACES_COMPOSITE_ELECTION_H
#define BERTH_PLACES_COMPOSITE_ELECTION_H

#include "places/composite/deal.h"

/* The bytes from `begin` up to `end`. They are not none, and lie within the array. */
struct block {
    uint64_t begin, end;
};

/* In a tie, the first member. */
struct winner {
    uint32_t member;
    uint64_t bytes; /* of the block that are its own */
};

/* For rules. It is exact, at a cost that does not depend on the size of the block. */
struct winner elect_by_counting(const struct deal *deal, struct block block);

/* For an `owner` function. `tally` is room for a number for each member. */
berth_status elect_by_sampling(const struct deal *deal, struct block block, uint64_t *tally,
                               struct winner *winner);

#endif
