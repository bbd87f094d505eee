/* Finds the period of a sequence of signatures as they come, in constant time for each. A period
 * stands until a signature breaks it. The next is then the distance back to where the last few
 * signatures were the same as now, so an outer loop is found as soon as its inner one ends twice.
 */
#ifndef BERTH_SCHEDULER_REPLAY_REPEATS_H
#define BERTH_SCHEDULER_REPLAY_REPEATS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    LONGEST_PERIOD = 8192,
    CONTEXT_BITS = 12
};

/* Empty when zeroed. */
struct repeats {
    uint32_t position;
    uint32_t period; /* zero if there is none */
    uint64_t recent; /* a hash of the last 16 signatures */
    uint32_t signatures[LONGEST_PERIOD];
    /* Another context's position might give a multiple of the period, which nothing would break. */
    struct sighting {
        uint32_t position, context;
    } sightings[1 << CONTEXT_BITS];
};

static inline bool repeats_match(const struct repeats *repeats, uint32_t period, uint32_t signature)
{
    return period && period <= LONGEST_PERIOD &&
           repeats->signatures[(repeats->position - period) % LONGEST_PERIOD] == signature;
}

/* Returns whether the signature keeps to the period that stood. */
static inline bool repeats_note(struct repeats *repeats, uint32_t signature)
{
    repeats->recent = (repeats->recent << 4) + signature;
    uint32_t context = (uint32_t)(repeats->recent * 0x9e3779b97f4a7c15U >> 32);
    struct sighting *seen = &repeats->sightings[context >> (32 - CONTEXT_BITS)];
    bool keeps = repeats_match(repeats, repeats->period, signature);
    if (!keeps) {
        uint32_t distance = repeats->position - (seen->context == context ? seen->position : 0);
        repeats->period = repeats_match(repeats, distance, signature) ? distance : 0;
    }
    *seen = (struct sighting){repeats->position, context};
    repeats->signatures[repeats->position++ % LONGEST_PERIOD] = signature;
    return keeps;
}

#endif
