#include "support/interval_tree.h"

#include "support/random.h"

#include <stddef.h>

// NOLINTBEGIN(misc-no-recursion): the depth is logarithmic

static uint64_t priority(const struct interval *node)
{
    return scramble((uintptr_t)node);
}

/* The side of `node` on which `interval` belongs. */
static bool side_of(const struct interval *node, const struct interval *interval)
{
    if (interval->begin != node->begin)
        return interval->begin > node->begin;
    return (uintptr_t)interval > (uintptr_t)node;
}

static struct interval *refresh(struct interval *node)
{
    node->highest_end = node->end;
    for (int side = 0; side < 2; side++)
        if (node->child[side] && node->child[side]->highest_end > node->highest_end)
            node->highest_end = node->child[side]->highest_end;
    return node;
}

void interval_insert(struct interval **root, struct interval *interval)
{
    struct interval *node = *root;
    if (!node) {
        interval->child[0] = interval->child[1] = NULL;
        *root = refresh(interval);
        return;
    }
    bool side = side_of(node, interval);
    interval_insert(&node->child[side], interval);
    struct interval *child = node->child[side];
    if (priority(child) > priority(node)) {
        node->child[side] = child->child[!side];
        child->child[!side] = refresh(node);
        *root = child;
    }
    refresh(*root);
}

static struct interval *join(struct interval *low, struct interval *high)
{
    if (!low || !high)
        return low ? low : high;
    if (priority(low) > priority(high)) {
        low->child[1] = join(low->child[1], high);
        return refresh(low);
    }
    high->child[0] = join(low, high->child[0]);
    return refresh(high);
}

void interval_remove(struct interval **root, struct interval *interval)
{
    struct interval *node = *root;
    if (node == interval) {
        *root = join(node->child[0], node->child[1]);
        return;
    }
    interval_remove(&node->child[side_of(node, interval)], interval);
    refresh(node);
}

struct interval *interval_find(struct interval *root, const struct interval *probe,
                               bool (*accept)(const struct interval *found,
                                              const struct interval *probe))
{
    for (struct interval *node = root; node && node->highest_end > probe->begin;
         node = node->child[1]) {
        struct interval *found = interval_find(node->child[0], probe, accept);
        if (found || node->begin >= probe->end)
            return found;
        if (node->end > probe->begin && accept(node, probe))
            return node;
    }
    return NULL;
}

// NOLINTEND(misc-no-recursion)
