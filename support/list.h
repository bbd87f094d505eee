/* Intrusive lists. Both kinds are empty when zeroed. */
#ifndef BERTH_SUPPORT_LIST_H
#define BERTH_SUPPORT_LIST_H

#include <stdbool.h>
#include <stddef.h>

static inline void *container_at(const void *member, size_t offset)
{
    return member ? (char *)member - offset : NULL;
}

/* The object that holds `pointer` as its `member`, or null for null. */
#define CONTAINER(pointer, type, member) ((type *)container_at(pointer, offsetof(type, member)))

/* Doubly linked, for removal from the middle. */
struct link {
    struct link *previous, *next;
};

struct list {
    struct link *first, *last;
};

#define LIST_EACH(item, list, type, member)                         \
    for (type *item = CONTAINER((list)->first, type, member); item; \
         (item) = CONTAINER((item)->member.next, type, member))

static inline void list_append(struct list *list, struct link *link)
{
    *link = (struct link){.previous = list->last};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void list_put_before(struct list *list, struct link *link, struct link *next)
{
    *link = (struct link){next->previous, next};
    *(next->previous ? &next->previous->next : &list->first) = link;
    next->previous = link;
}

static inline void list_remove(struct list *list, struct link *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    *link = (struct link){0};
}

/* For a link that is in this list or in none. */
static inline bool list_holds(const struct list *list, const struct link *link)
{
    return link->previous || list->first == link;
}

/* Singly linked, first in first out. */
struct node {
    struct node *next;
};

struct queue {
    struct node *first, *last;
};

#define QUEUE_EACH(item, queue, type, member)                        \
    for (type *item = CONTAINER((queue)->first, type, member); item; \
         (item) = CONTAINER((item)->member.next, type, member))

/* Removes the first object, which is null if there is none. */
#define QUEUE_POP(queue, type, member) CONTAINER(queue_pop(queue), type, member)

static inline void queue_push(struct queue *queue, struct node *node)
{
    node->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = node;
    queue->last = node;
}

static inline struct node *queue_pop(struct queue *queue)
{
    struct node *node = queue->first;
    if (node)
        queue->first = node->next;
    return node;
}

/* Empties the queue, and returns what it held. */
static inline struct queue queue_take(struct queue *queue)
{
    struct queue all = *queue;
    queue->first = NULL;
    return all;
}

/* Puts all of `front`, which is not empty, before what the queue holds. */
static inline void queue_put_before(struct queue *queue, struct queue front)
{
    front.last->next = queue->first;
    if (!queue->first)
        queue->last = front.last;
    queue->first = front.first;
}

/* Takes the node out, if it is there. This walks the whole queue. */
static inline void queue_remove(struct queue *queue, const struct node *node)
{
    struct queue all = queue_take(queue);
    for (struct node *each; (each = queue_pop(&all));)
        if (each != node)
            queue_push(queue, each);
}

#endif
