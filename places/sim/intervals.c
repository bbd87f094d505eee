#include "places/sim/intervals.h"

#include "support/random.h"

#include <stdbool.h>
#include <stddef.h>

static bool precedes(const struct interval *a, const struct interval *b)
{
    return a->start != b->start ? a->start < b->start : a->serial < b->serial;
}

static bool outranks(const struct interval *a, const struct interval *b)
{
    return scramble(a->serial) > scramble(b->serial);
}

static struct interval *with_children(struct interval *node, struct interval *left,
                                      struct interval *right)
{
    node->left = left;
    node->right = right;
    node->reach = node->end;
    if (left && left->reach > node->reach)
        node->reach = left->reach;
    if (right && right->reach > node->reach)
        node->reach = right->reach;
    return node;
}

// NOLINTBEGIN(misc-no-recursion): the depth is logarithmic
static struct interval *merge(struct interval *low, struct interval *high)
{
    if (!low || !high)
        return low ? low : high;
    return outranks(low, high) ? with_children(low, low->left, merge(low->right, high))
                               : with_children(high, merge(low, high->left), high->right);
}

static struct interval *with(struct interval *root, struct interval *node)
{
    if (!root)
        return with_children(node, NULL, NULL);
    if (precedes(node, root)) {
        struct interval *left = with(root->left, node);
        if (!outranks(left, root))
            return with_children(root, left, root->right);
        return with_children(left, left->left, with_children(root, left->right, root->right));
    }
    struct interval *right = with(root->right, node);
    if (!outranks(right, root))
        return with_children(root, root->left, right);
    return with_children(right, with_children(root, root->left, right->left), right->right);
}

static struct interval *without(struct interval *root, const struct interval *node)
{
    if (root == node)
        return merge(root->left, root->right);
    return precedes(node, root) ? with_children(root, without(root->left, node), root->right)
                                : with_children(root, root->left, without(root->right, node));
}

static struct interval *search(struct interval *root, const struct interval *after, uintptr_t start,
                               uintptr_t end)
{
    for (; root && root->reach > start; root = root->right) {
        if (after && !precedes(after, root))
            continue;
        struct interval *found = search(root->left, after, start, end);
        if (found || root->start >= end)
            return found;
        if (root->end > start)
            return root;
    }
    return NULL;
}
// NOLINTEND(misc-no-recursion)

void sim_intervals_insert(struct intervals *set, struct interval *node, uintptr_t start,
                          uintptr_t end)
{
    *node = (struct interval){.start = start, .end = end, .serial = ++set->inserted};
    set->root = with(set->root, node);
}

void sim_intervals_remove(struct intervals *set, struct interval *node)
{
    set->root = without(set->root, node);
}

struct interval *sim_intervals_next(const struct intervals *set, const struct interval *after,
                                    uintptr_t start, uintptr_t end)
{
    return search(set->root, after, start, end);
}
