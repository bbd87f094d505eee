/* Small arithmetic. */
#ifndef BERTH_SUPPORT_BITS_H
#define BERTH_SUPPORT_BITS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CACHE_LINE = 64
};

#define BIT(index) ((uint64_t)1 << (index))

/* Visits the index of each set bit, lowest first. */
#define EACH_BIT(index, mask)                                     \
    for (uint64_t index##_rest = (mask), index;                   \
         index##_rest && ((index) = lowest_bit(index##_rest), 1); \
         index##_rest &= index##_rest - 1)

/* `mask` is not zero. */
static inline unsigned lowest_bit(uint64_t mask)
{
    return (unsigned)__builtin_ctzll(mask);
}

static inline bool is_one_bit(uint64_t mask)
{
    return mask && !(mask & (mask - 1));
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

/* `multiple` is a power of two. */
static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) & ~(multiple - 1);
}

#endif
