/* What the tests of ranks share. Every rank makes each of these calls. */
#ifndef BERTH_TESTS_RUNTIME_RANKS_OWNED_H
#define BERTH_TESTS_RUNTIME_RANKS_OWNED_H

#include "tests/fixtures/arrays.h"
#include "tests/fixtures/troupe.h"

static inline int my_rank(const struct rig *rig)
{
    return rig->world->rank;
}

static inline uint64_t sum_over_ranks(struct rig *rig, uint64_t term)
{
    return rig->world->sum(rig, term);
}

/* Shape-only, and not yet written. */
berth_data *blank_on(struct rig *rig, int owner, const char *name);

/* Wraps memory on the owner alone. */
berth_data *owned_by(struct rig *rig, int owner, const char *name, uint32_t value);

/* The same, but too big for a note. */
#define BULKY_BYTES (UINT64_C(2) * BERTH_MAX_NOTE_BYTES)
berth_data *bulky_on(struct rig *rig, int owner, const char *name, uint32_t value);

/* Wraps memory on every rank, which holds STALE_VALUE on all but the owner. */
#define STALE_VALUE 999U
struct array wrapped_on_all(struct rig *rig, int owner, enum memory_kind kind, uint32_t value);

/* Submits a task that reads the datum on that rank, and fails the test unless it has the value. */
void check_on(struct rig *rig, int rank, berth_data *data, uint32_t value);

/* Waits, and gives the bytes that have come to this rank. */
uint64_t bytes_received(struct rig *rig);

/* Every rank has been given the same message as this one. */
void expect_one_message(struct rig *rig);

#endif
