/* Seeded pseudo-random numbers (SplitMix64). The state is any 64-bit seed. */
#ifndef BERTH_SUPPORT_RANDOM_H
#define BERTH_SUPPORT_RANDOM_H

#include <stdint.h>

/* 2^64 over the golden ratio. The top bits of a product with it make a quick hash. */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t scramble(uint64_t value)
{
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

static inline uint64_t random_next(uint64_t *state)
{
    return scramble(*state += GOLDEN_RATIO);
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return random_next(state) % bound;
}

#endif
