/* An intrusive set of half-open intervals, which may overlap: a treap whose nodes know the highest
 * end below them. An empty tree is a null root. */
#ifndef BERTH_SUPPORT_INTERVAL_TREE_H
#define BERTH_SUPPORT_INTERVAL_TREE_H

#include <stdbool.h>
#include <stdint.h>

struct interval {
    uintptr_t begin, end; /* set by the caller */
    uintptr_t highest_end;
    struct interval *child[2];
};

void interval_insert(struct interval **root, struct interval *interval);
void interval_remove(struct interval **root, struct interval *interval);

/* An interval that overlaps `probe` and that `accept` agrees to, or null. */
struct interval *interval_find(struct interval *root, const struct interval *probe,
                               bool (*accept)(const struct interval *found,
                                              const struct interval *probe));

#endif
