#include "support/footprint.h"
#include "support/random.h"

#include <criterion/criterion.h>
#include <string.h>

enum {
    ARENA_BYTES = 4096
};

static char arena[ARENA_BYTES];

/* Draws a footprint, and marks its bytes from the axes as they were before any was folded. */
static struct footprint draw(uint64_t *seed, bool covered[ARENA_BYTES])
{
    uint64_t start = random_below(seed, 48);
    uint64_t span = 1 + random_below(seed, 4);
    struct footprint footprint = footprint_linear(arena + start, span);
    memset(covered, 0, ARENA_BYTES);
    memset(covered + start, 1, span);

    for (uint64_t axes = random_below(seed, 4); axes; axes--) {
        uint64_t extent = 1 + random_below(seed, 4);
        uint64_t stride = span + random_below(seed, 6);
        footprint_add_axis(&footprint, extent, stride);
        for (uint64_t step = 1; step < extent; step++)
            memcpy(covered + start + step * stride, covered + start, span);
        span += (extent - 1) * stride;
    }
    cr_assert_eq(footprint_span(&footprint), span);
    return footprint;
}

Test(footprint, overlap_and_size_agree_with_marking_each_byte)
{
    uint64_t seed = 1;
    int interleaved = 0;
    for (int trial = 0; trial < 20000; trial++) {
        bool in_a[ARENA_BYTES];
        bool in_b[ARENA_BYTES];
        struct footprint a = draw(&seed, in_a);
        struct footprint b = draw(&seed, in_b);
        uint64_t bytes = 0;
        bool shared = false;
        for (int i = 0; i < ARENA_BYTES; i++) {
            bytes += in_a[i];
            shared |= in_a[i] && in_b[i];
        }
        cr_assert_eq(footprint_bytes(&a), bytes, "trial %d", trial);
        cr_assert_eq(footprints_overlap(&a, &b), shared, "trial %d", trial);
        interleaved += !shared && a.base < b.base && b.base < a.base + footprint_span(&a);
    }
    cr_assert_gt(interleaved, 100);
}

Test(footprint, an_empty_one_overlaps_nothing)
{
    struct footprint all = footprint_linear(arena, ARENA_BYTES);
    struct footprint empty = footprint_linear(arena + 8, 8);
    footprint_add_axis(&empty, 0, 8);
    cr_assert_not(footprints_overlap(&all, &empty));
}
