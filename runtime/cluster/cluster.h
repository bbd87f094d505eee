/* The submitting side of a context that spans ranks.
 *
 * Every rank plays the whole program against the same tables of who holds what, and so knows its
 * own sends and receives without asking. Each call that changes the tables is a *step*. */
#ifndef BERTH_RUNTIME_CLUSTER_CLUSTER_H
#define BERTH_RUNTIME_CLUSTER_CLUSTER_H

#include "runtime/context.h"
#include "scheduler/courier/courier.h"
#include "support/random.h"
#include "support/vector.h"

#include <berth/ranks.h>

/* A copy that counts against its rank's budget. */
struct copy {
    struct link link;
    berth_data *data;
    uint64_t used_in; /* a step */
};

struct holder {
    int rank;
    struct copy *copy; /* null if it is outside the budget */
};

struct sharing {
    int owner;
    uint32_t number; /* from 1, in the order of definition */
    bool is_reducing;
    /* The other ranks that have its value, as they came by it; or, while a reduction is open, those
     * that have contributed. On the rest it has no value. */
    VECTOR(struct holder) holders;
    uint64_t written_in; /* a step */
    berth_data *data;
    struct link reducing;
};

struct rank_table {
    struct list copies; /* least recently used first */
    uint64_t bytes;
    uint64_t marked_in; /* a step */
};

struct cluster {
    berth_context *context;
    struct courier *courier;
    int rank, ranks;
    uint64_t copy_budget;

    struct lock lock; /* held for a step, and taken before the submission lock */
    uint64_t steps;
    uint64_t fingerprint; /* of the steps so far, and of their parcels */
    uint32_t data_defined;
    uint64_t posted_with_room; /* jobs, when the window last had some */
    bool submitted_since_lease, may_have_lease;
    struct list reductions;
    struct pool copies;
    /* A token. Copies that are dropped for room update it, and those that take the room read it. */
    berth_data *room;
    _Atomic uint64_t tasks_foreign;
    struct rank_table tables[];
};

enum step_manner {
    STEP_BRIEF,   /* it needs no room in the window */
    STEP_POSTING, /* it waits for some, and may then overfill it */
    STEP_TRYING   /* the same, but it gives BERTH_NOT_READY rather than wait */
};

/* On success the caller holds the lock. Nothing has changed yet, so it may still refuse the call
 * and leave with BERTH_OK. */
berth_status cluster_enter(struct cluster *cluster, enum step_manner manner, const char *function);

/* A step that fails half-way leaves the ranks' tables at odds, so that is a fault. */
berth_status cluster_leave(struct cluster *cluster, berth_status status);

/* Adds to the fingerprint what all ranks must agree on. */
static inline void cluster_mix(struct cluster *cluster, uint64_t fact)
{
    cluster->fingerprint = scramble(cluster->fingerprint + GOLDEN_RATIO + fact);
}

/* Enters the step in the journal, after what has been mixed in. `data` may be null. A task's
 * `name` must agree among the ranks; for other calls it is null. */
void cluster_log(struct cluster *cluster, enum call_type type, const berth_data *data,
                 const char *name);

/* Holder n, where the owner is holder 0, gets its value from this one. That makes a binomial tree,
 * in which each has been reached after at most log n hops. */
static inline int sharing_parent(const struct sharing *sharing, uint32_t nth)
{
    uint32_t parent = nth & ~(UINT32_C(1) << (31 - __builtin_clz(nth)));
    return parent ? sharing->holders.items[parent - 1].rank : sharing->owner;
}

/* From the newest back, since those are the likeliest. */
static inline struct holder *sharing_find(const struct sharing *sharing, int rank)
{
    for (uint32_t nth = sharing->holders.count; nth--;)
        if (sharing->holders.items[nth].rank == rank)
            return &sharing->holders.items[nth];
    return NULL;
}

#endif
