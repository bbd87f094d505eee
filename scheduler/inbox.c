#include "scheduler/inbox.h"

#include "support/heap.h"

#include <stdlib.h>

enum {
    LINEAR_CLASSES = 16, /* these grow by a cache line, and the rest double */
    LARGEST_LINEAR = LINEAR_CLASSES * CACHE_LINE,
    RETURN_BATCH = 32,
    PREFETCH_DISTANCE = 4,
    PREFETCH_BYTES = 6 * CACHE_LINE
};

static size_t class_bytes(unsigned size_class)
{
    return size_class < LINEAR_CLASSES
               ? ((size_t)size_class + 1) * CACHE_LINE
               : (size_t)LARGEST_LINEAR << (size_class - LINEAR_CLASSES + 1);
}

/* SIZE_CLASSES for a task too large to pool. */
static unsigned class_of(size_t bytes)
{
    if (bytes <= LARGEST_LINEAR)
        return (unsigned)(bytes - 1) / CACHE_LINE;
    unsigned size_class = LINEAR_CLASSES;
    while (size_class < SIZE_CLASSES && class_bytes(size_class) < bytes)
        size_class++;
    return size_class;
}

/* Tasks are written on one core and used on another, so nearly every line is a miss. */
static void prefetch(const void *start, size_t bytes)
{
    for (size_t offset = 0; offset < bytes && offset < PREFETCH_BYTES; offset += CACHE_LINE)
        __builtin_prefetch((const char *)start + offset, 1);
}

static void *take_block(struct inbox *inbox, unsigned size_class)
{
    size_t bytes = class_bytes(size_class);
    struct node *block = inbox->sender.recycled[size_class];
    if (!block && atomic_load_explicit(&inbox->returned[size_class], memory_order_relaxed))
        block = atomic_exchange(&inbox->returned[size_class], NULL);
    if (block) {
        ASAN_UNPOISON_MEMORY_REGION(block, bytes);
        inbox->sender.recycled[size_class] = block->next;
        if (block->next)
            prefetch(block->next, bytes);
        return block;
    }
    struct pool *fresh = &inbox->sender.fresh[size_class];
    fresh->object_size = bytes;
    return pool_reserve(fresh, 1) ? pool_take_reserved(fresh) : NULL;
}

berth_task *inbox_new_task(struct inbox *inbox, size_t bytes)
{
    unsigned size_class = class_of(bytes);
    berth_task *task =
        size_class < SIZE_CLASSES ? take_block(inbox, size_class) : heap_allocate(bytes);
    if (task)
        *task = (berth_task){.size_class = (uint8_t)size_class};
    return task;
}

void inbox_return_task(struct inbox *inbox, berth_task *task)
{
    if (task->in_window) {
        uint64_t exits = atomic_load_explicit(&inbox->window_exits, memory_order_relaxed);
        atomic_store_explicit(&inbox->window_exits, exits + 1, memory_order_release);
    }
    unsigned size_class = task->size_class;
    if (size_class == SIZE_CLASSES) {
        free(task);
        return;
    }
    struct queue *retired = &inbox->receiver.retired[size_class];
    queue_push(retired, &task->job.node);
    ASAN_POISON_MEMORY_REGION(&task->job.node + 1, class_bytes(size_class) - sizeof(struct node));
    if (++inbox->receiver.retired_count[size_class] < RETURN_BATCH)
        return;

    inbox->receiver.retired_count[size_class] = 0;
    struct queue batch = queue_take(retired);
    struct node *head = inbox->returned[size_class];
    do
        batch.last->next = head;
    while (!atomic_compare_exchange_weak(&inbox->returned[size_class], &head, batch.first));
}

bool inbox_window_has_room(struct inbox *inbox, uint64_t window)
{
    if (inbox->sender.window_entries - inbox->sender.window_exits_seen >= window)
        inbox->sender.window_exits_seen = inbox->window_exits;
    return inbox->sender.window_entries - inbox->sender.window_exits_seen < window;
}

bool inbox_post(struct inbox *inbox, struct job *job)
{
    uint64_t posted = atomic_load_explicit(&inbox->posted, memory_order_relaxed);
    if (posted - inbox->sender.taken_seen == INBOX_SLOTS)
        inbox->sender.taken_seen = inbox->taken;
    if (posted - inbox->sender.taken_seen == INBOX_SLOTS)
        return false;
    inbox->slots[posted % INBOX_SLOTS] = job;
    /* Sequentially consistent, so that the bell which the sender rings next cannot come first. */
    inbox->posted = posted + 1;
    return true;
}

void inbox_drain(struct inbox *inbox, void (*admit)(void *receiver, struct job *job),
                 void *receiver)
{
    uint64_t next = atomic_load_explicit(&inbox->taken, memory_order_relaxed);
    uint64_t posted = inbox->posted;
    if (next == posted)
        return;
    for (; next != posted; next++) {
        if (posted - next > PREFETCH_DISTANCE)
            prefetch(inbox->slots[(next + PREFETCH_DISTANCE) % INBOX_SLOTS], PREFETCH_BYTES);
        admit(receiver, inbox->slots[next % INBOX_SLOTS]);
    }
    atomic_store_explicit(&inbox->taken, next, memory_order_release);
}

void inbox_destroy(struct inbox *inbox)
{
    for (unsigned size_class = 0; size_class < SIZE_CLASSES; size_class++)
        pool_destroy(&inbox->sender.fresh[size_class]);
}
