/* What the tests of replay share. */
#ifndef BERTH_TESTS_RUNTIME_REPLAY_STAGE_H
#define BERTH_TESTS_RUNTIME_REPLAY_STAGE_H

#include "tests/fixtures/runner.h"
#include "tests/fixtures/tasks.h"

enum {
    WORDS = 64
};

/* Shape-only data of WORDS words, which a task has set to the value; and the same with none. */
berth_data *words_of(struct rig *rig, uint32_t value);
berth_data *blank_words(struct rig *rig);

/* One word. */
berth_data *word_of(struct rig *rig, uint32_t value);

/* Every word of the datum, which has one axis, must be the same. */
uint32_t value_of(berth_data *data);

berth_recording *begin(struct rig *rig);

/* Ends it, and returns it. */
berth_recording *end(berth_recording *recording);

void launch_times(berth_recording *recording, unsigned times);

/* The counters, once everything has finished. */
berth_counters settled_counters(struct rig *rig);

/* `count` where there are graphs, and else zero. */
static inline uint64_t with_graphs(const struct rig *rig, uint64_t count)
{
    return rig->devices ? count : 0;
}

#endif
