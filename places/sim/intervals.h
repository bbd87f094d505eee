/* An intrusive set of address ranges, which may overlap. Every operation is logarithmic. */
#ifndef BERTH_PLACES_SIM_INTERVALS_H
#define BERTH_PLACES_SIM_INTERVALS_H

#include <stdint.h>

/* A node of a treap, ordered by start and then by serial. */
struct interval {
    uintptr_t start, end;
    uintptr_t reach; /* the highest end in this subtree */
    uint64_t serial; /* from 1, in order of insertion */
    struct interval *left, *right;
};

struct intervals {
    struct interval *root;
    uint64_t inserted;
};

void sim_intervals_insert(struct intervals *set, struct interval *node, uintptr_t start,
                          uintptr_t end);
void sim_intervals_remove(struct intervals *set, struct interval *node);

/* The first range past `after`, which may be null, that overlaps [start, end). */
struct interval *sim_intervals_next(const struct intervals *set, const struct interval *after,
                                    uintptr_t start, uintptr_t end);

#endif
