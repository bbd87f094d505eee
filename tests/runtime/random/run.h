/* A script that is submitted again and again by hand. */
#ifndef BERTH_TESTS_RUNTIME_RANDOM_RUN_H
#define BERTH_TESTS_RUNTIME_RANDOM_RUN_H

#include "tests/runtime/random/script.h"

enum change {
    NEW_ARGUMENT,
    NEW_DATUM,
    NEW_PLACE,
    WAIT,
    FAILURE,
    CANCELLATION,
    DESTRUCTION,
    ANY_STEP,
    CHANGES
};

struct run {
    struct script *script;
    void (*interlude)(struct program *program); /* before each turn; or null */
    uint64_t position;                          /* in entries, over all turns */
    struct datum *original, *spare;             /* of one shape; or null */
    bool is_new; /* the script has changed for good, so it must be learnt again */
};

static inline struct entry *next_entry(const struct run *run)
{
    return &run->script->entries[run->position % run->script->count];
}

/* repeat_steps.c */
bool model_in_turn(struct program *program, struct run *run, struct entry *entry);
void submit_a_burst(struct program *program, struct run *run, unsigned length);
void pause_between_turns(struct program *program, const struct run *run);
void go_on(struct program *program, struct run *run, uint64_t entries);

/* departures.c */
struct datum *define_spare(struct program *program, const struct datum *original);
struct datum *draw_named_array(struct program *program, struct script *script);
bool make_change(struct program *program, struct run *run, enum change change);

#endif
