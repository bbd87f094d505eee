#include "places/composite/election.h"

#include "support/bits.h"
#include "support/random.h"
#include "support/status.h"

#include <string.h>

enum {
    SAMPLES = 256 /* in a block; berth/composite.h states this */
};

/* The coordinates of the element that holds a byte. Just past the last, the slowest coordinate is
 * its axis's extent. */
static void locate(const berth_shape *shape, uint64_t byte, uint64_t *coordinates)
{
    uint64_t rest = byte / shape->element_size;
    for (unsigned axis = 0; axis + 1 < shape->rank; axis++) {
        coordinates[axis] = rest % shape->extent[axis];
        rest /= shape->extent[axis];
    }
    if (shape->rank)
        coordinates[shape->rank - 1] = rest;
}

static void challenge(struct winner *winner, uint32_t member, uint64_t bytes)
{
    if (bytes > winner->bytes || (bytes == winner->bytes && member < winner->member))
        *winner = (struct winner){member, bytes};
}

/* How far the deal along an axis has got on reaching some coordinate. */
struct progress {
    uint64_t to_each; /* in the laps that are complete */
    uint32_t turn;    /* the position that gets the coordinate */
    uint64_t in_turn; /* what that has had of its present run */
};

static struct progress progress_at(const struct axis_deal *axis, uint64_t coordinate)
{
    if (axis->positions == 1)
        return (struct progress){.to_each = coordinate};
    uint64_t runs = coordinate / axis->run;
    return (struct progress){.to_each = runs / axis->positions * axis->run,
                             .turn = (uint32_t)(runs % axis->positions),
                             .in_turn = coordinate % axis->run};
}

static uint64_t dealt_to(const struct axis_deal *axis, struct progress progress, uint32_t position)
{
    if (position == progress.turn)
        return progress.to_each + progress.in_turn;
    return progress.to_each + (position < progress.turn ? axis->run : 0);
}

/* The bytes before some offset, in the terms of the deal. */
struct prefix {
    uint64_t in_element;
    struct progress axes[BERTH_MAX_RANK];
};

static void prefix_find(const struct deal *deal, uint64_t bytes, struct prefix *prefix)
{
    uint64_t coordinates[BERTH_MAX_RANK] = {0};
    locate(&deal->shape, bytes, coordinates);
    prefix->in_element = deal->shape.rank ? bytes % deal->shape.element_size : bytes;
    for (unsigned axis = 0; axis < deal->shape.rank; axis++)
        prefix->axes[axis] = progress_at(&deal->axes[axis], coordinates[axis]);
}

/* A block as the difference of two prefixes. */
struct census {
    const struct deal *deal;
    struct prefix before, through;
    struct progress whole[BERTH_MAX_RANK];
};

/* Along each axis a prefix is some complete slices and a part of the next. A member has the same
 * number of bytes in each slice that is dealt to its position, and has bytes in the last part only
 * if that is dealt there too. */
static uint64_t bytes_in_prefix(const struct census *census, const struct prefix *prefix,
                                uint32_t member)
{
    const struct deal *deal = census->deal;
    uint64_t in_slice = deal->shape.element_size;
    uint64_t in_part = prefix->in_element;
    uint32_t owner = 0;
    for (unsigned index = 0; index < deal->shape.rank; index++) {
        const struct axis_deal *axis = &deal->axes[index];
        struct progress progress = prefix->axes[index];
        uint32_t position = axis_position_of(axis, member);
        in_part = dealt_to(axis, progress, position) * in_slice +
                  (position == progress.turn ? in_part : 0);
        in_slice *= dealt_to(axis, census->whole[index], position);
        owner += position * axis->member_stride;
    }
    return owner == member ? in_part : 0;
}

static uint64_t bytes_in_block(const struct census *census, uint32_t member)
{
    return bytes_in_prefix(census, &census->through, member) -
           bytes_in_prefix(census, &census->before, member);
}

struct winner elect_by_counting(const struct deal *deal, struct block block)
{
    struct census census = {.deal = deal};
    prefix_find(deal, block.begin, &census.before);
    prefix_find(deal, block.end, &census.through);
    uint32_t first = 0;
    for (unsigned index = 0; index < deal->shape.rank; index++) {
        const struct axis_deal *axis = &deal->axes[index];
        census.whole[index] = progress_at(axis, axis->extent);
        first += census.before.axes[index].turn * axis->member_stride;
    }

    /* The owner of the first byte often has so many that no other needs counting. */
    struct winner winner = {first, bytes_in_block(&census, first)};
    uint64_t uncounted = block.end - block.begin - winner.bytes;
    for (uint32_t member = 0; member < deal->members && uncounted >= winner.bytes; member++) {
        uint64_t bytes = member == first ? 0 : bytes_in_block(&census, member);
        challenge(&winner, member, bytes);
        uncounted -= bytes;
    }
    return winner;
}

/* The block is cut into pieces, and one byte speaks for each. They are its elements if those are
 * few. Otherwise they are even, and the byte is drawn at random so as not to fall in step with a
 * pattern. */
berth_status elect_by_sampling(const struct deal *deal, struct block block, uint64_t *tally,
                               struct winner *winner)
{
    uint64_t element_size = deal->shape.element_size;
    bool exact = (block.end - 1) / element_size - block.begin / element_size < SAMPLES;
    uint64_t piece = exact ? element_size : divide_up(block.end - block.begin, SAMPLES);
    uint64_t origin = exact ? 0 : block.begin;
    uint64_t random = block.begin;
    uint64_t coordinates[BERTH_MAX_RANK] = {0};

    memset(tally, 0, deal->members * sizeof *tally);
    *winner = (struct winner){0};
    for (uint64_t at = block.begin, bytes; at < block.end; at += bytes) {
        uint32_t member;
        bytes = min_u64(piece - (at - origin) % piece, block.end - at);
        locate(&deal->shape, at + random_below(&random, bytes), coordinates);
        TRY(deal_owner(deal, coordinates, &member));
        tally[member] += bytes;
        challenge(winner, member, tally[member]);
    }
    return BERTH_OK;
}
