#include "scheduler/job.h"

static struct job *job_of(const struct node *node)
{
    return CONTAINER(node, struct job, node);
}

static bool precedes(const struct job *a, const struct job *b)
{
    return a->key != b->key ? a->key < b->key : a->turn < b->turn;
}

/* In the heap, `node` links the children of one parent. */
static struct job *meld(struct job *a, struct job *b)
{
    if (!a || !b)
        return a ? a : b;
    struct job *parent = precedes(a, b) ? a : b;
    struct job *child = parent == a ? b : a;
    child->node.next = parent->child ? &parent->child->node : NULL;
    parent->child = child;
    return parent;
}

static struct job *meld_children(struct job *first)
{
    struct node *pairs = NULL;
    while (first) {
        struct job *second = job_of(first->node.next);
        struct job *rest = second ? job_of(second->node.next) : NULL;
        struct job *pair = meld(first, second);
        pair->node.next = pairs;
        pairs = &pair->node;
        first = rest;
    }
    struct job *root = NULL;
    while (pairs) {
        struct job *pair = job_of(pairs);
        pairs = pairs->next;
        root = meld(root, pair);
    }
    return root;
}

void job_queue_push(struct job_queue *queue, struct job *job, int64_t key)
{
    job->key = key;
    job->child = NULL;
    queue->count++;
    if (!queue->in_order.first || precedes(job_of(queue->in_order.last), job))
        queue_push(&queue->in_order, &job->node);
    else
        queue->heap = meld(queue->heap, job);
}

struct job *job_queue_peek(const struct job_queue *queue)
{
    struct job *listed = job_of(queue->in_order.first);
    return listed && (!queue->heap || precedes(listed, queue->heap)) ? listed : queue->heap;
}

struct job *job_queue_pop(struct job_queue *queue)
{
    struct job *job = job_queue_peek(queue);
    if (!job)
        return NULL;
    if (job == queue->heap)
        queue->heap = meld_children(job->child);
    else
        queue_pop(&queue->in_order);
    queue->count--;
    return job;
}
