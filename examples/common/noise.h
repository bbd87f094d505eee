/* Inputs with no pattern, so that a stale or misplaced element changes the result. */
#ifndef EXAMPLES_COMMON_NOISE_H
#define EXAMPLES_COMMON_NOISE_H

#include <stdint.h>
#include <string.h>

/* Different seeds give different bytes, and the same seed always the same. */
static inline void fill_with_noise(void *memory, uint64_t bytes, uint64_t seed)
{
    for (uint64_t done = 0; done < bytes; done += sizeof seed) {
        seed = seed * UINT64_C(6364136223846793005) + 1;
        uint64_t word = seed ^ seed >> 32; /* the generator's low bits repeat too soon */
        if (bytes - done >= sizeof word)
            memcpy((char *)memory + done, &word, sizeof word);
        else
            memcpy((char *)memory + done, &word, bytes - done);
    }
}

#endif
