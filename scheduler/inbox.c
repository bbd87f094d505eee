#include "scheduler/inbox.h"

#include "support/heap.h"

#include <stdlib.h>

enum {
    GRANULE = 16,
    LINEAR_CLASSES = 64, /* these grow by a granule, and the rest double */
    LARGEST_LINEAR = LINEAR_CLASSES * GRANULE,
    RETURN_BATCH = 32,
    PREFETCH_BYTES = 8 * CACHE_LINE
};

/* A free block. Following `next` alone would find each block only as the one before arrived. */
struct spare {
    struct node node;
    const struct node *farther; /* PREFETCH_DISTANCE down the list, or null near a batch's end */
};

static size_t class_bytes(unsigned size_class)
{
    return size_class < LINEAR_CLASSES
               ? ((size_t)size_class + 1) * GRANULE
               : (size_t)LARGEST_LINEAR << (size_class - LINEAR_CLASSES + 1);
}

/* SIZE_CLASSES for a task too large to pool. */
static unsigned class_of(size_t bytes)
{
    if (bytes <= LARGEST_LINEAR)
        return (unsigned)(bytes - 1) / GRANULE;
    unsigned size_class = LINEAR_CLASSES;
    while (size_class < SIZE_CLASSES && class_bytes(size_class) < bytes)
        size_class++;
    return size_class;
}

/* Tasks are written on one core and used on another, so nearly every line is a miss. */
static void prefetch(const void *start, size_t bytes)
{
    const char *end = (const char *)start + min_u64(bytes, PREFETCH_BYTES);
    for (const char *line = start; line < end; line += CACHE_LINE)
        prefetch_to_write(line);
}

static void *take_block(struct inbox *inbox, unsigned size_class)
{
    size_t bytes = class_bytes(size_class);
    struct node *block = inbox->sender.recycled[size_class];
    size_t on_their_way = 0;
    if (!block) {
        on_their_way = inbox->receiver.retired_count[size_class];
        if (inbox->returned[size_class])
            block = atomic_exchange(&inbox->returned[size_class], NULL);
    }
    if (block) {
        ASAN_UNPOISON_MEMORY_REGION(block, bytes);
        inbox->sender.recycled[size_class] = block->next;
        const struct node *farther = ((struct spare *)block)->farther;
        if (farther || block->next)
            prefetch(farther ? farther : block->next, bytes);
        return block;
    }
    /* Spares make up for a batch that is not yet full, so only a new peak of tasks allocates. */
    struct pool *fresh = &inbox->sender.fresh[size_class];
    fresh->object_size = bytes;
    size_t wanted = size_class < LINEAR_CLASSES ? RETURN_BATCH - on_their_way : 1;
    return pool_reserve(fresh, wanted) ? pool_take_reserved(fresh) : NULL;
}

void *inbox_new_block(struct inbox *inbox, size_t bytes, uint8_t *size_class)
{
    *size_class = (uint8_t)class_of(bytes);
    return *size_class < SIZE_CLASSES ? take_block(inbox, *size_class) : heap_allocate(bytes);
}

berth_task *inbox_new_task(struct inbox *inbox, size_t bytes)
{
    uint8_t size_class;
    berth_task *task = inbox_new_block(inbox, bytes, &size_class);
    if (!task)
        return NULL;
    /* All at once, GCC would use a string instruction, which is slow to start. */
    for (size_t offset = 0; offset < sizeof *task; offset += CACHE_LINE)
        memset((char *)task + offset, 0, min_u64(CACHE_LINE, sizeof *task - offset));
    task->size_class = size_class;
    return task;
}

void inbox_take_back(struct inbox *inbox, void *block, unsigned size_class)
{
    if (size_class == SIZE_CLASSES) {
        free(block);
        return;
    }
    *(struct spare *)block = (struct spare){.node.next = inbox->sender.recycled[size_class]};
    inbox->sender.recycled[size_class] = block;
}

static void recycle(struct inbox *inbox, struct spare *block, unsigned size_class)
{
    _Atomic uint8_t *count = &inbox->receiver.retired_count[size_class];
    unsigned now = atomic_load_explicit(count, memory_order_relaxed);
    struct node **latest = &inbox->receiver.latest[size_class][now % PREFETCH_DISTANCE];
    block->farther = now < PREFETCH_DISTANCE ? NULL : *latest;
    *latest = &block->node;
    struct queue *retired = &inbox->receiver.retired[size_class];
    queue_put_before(retired, (struct queue){&block->node, &block->node});
    ASAN_POISON_MEMORY_REGION(block + 1, class_bytes(size_class) - sizeof *block);

    if (++now == RETURN_BATCH || size_class >= LINEAR_CLASSES) {
        struct queue batch = queue_take(retired);
        struct node *head = inbox->returned[size_class];
        do
            batch.last->next = head;
        while (!atomic_compare_exchange_weak(&inbox->returned[size_class], &head, batch.first));
        now = 0;
    }
    atomic_store_explicit(count, (uint8_t)now, memory_order_release);
}

void inbox_return_block(struct inbox *inbox, void *block, unsigned size_class)
{
    if (size_class < SIZE_CLASSES)
        recycle(inbox, block, size_class);
    else if (size_class != NOT_A_BLOCK)
        free(block);
}

void inbox_return_task(struct inbox *inbox, berth_task *task, uint64_t window_places)
{
    inbox_return_block(inbox, task, task->size_class);
    uint64_t exits = atomic_load_explicit(&inbox->window_exits, memory_order_relaxed);
    atomic_store_explicit(&inbox->window_exits, exits + window_places, memory_order_release);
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
    bool urgent = job->priority != 0;
    size_t bytes = job->type == JOB_RELEASE ? sizeof *job : class_bytes(task_of(job)->size_class);
    inbox->slots[posted % INBOX_SLOTS] = (struct letter){job, bytes};
    prefetch_to_write(&inbox->slots[(posted + 4 * PREFETCH_DISTANCE) % INBOX_SLOTS]);
    /* Sequentially consistent, so that the bell which the sender rings next cannot come first. */
    inbox->posted = posted + 1;
    if (urgent && !inbox->urgent)
        inbox->urgent = true;
    return true;
}

bool inbox_drain(struct inbox *inbox, uint64_t most, void (*admit)(void *receiver, struct job *job),
                 void *receiver)
{
    uint64_t next = atomic_load_explicit(&inbox->taken, memory_order_relaxed);
    uint64_t end = next + min_u64(inbox->posted - next, most);
    if (next == end)
        return false;
    for (uint64_t ahead = next; next != end; next++) {
        for (uint64_t until = min_u64(end, next + 2 * PREFETCH_DISTANCE); ahead < until; ahead++) {
            struct letter letter = inbox->slots[ahead % INBOX_SLOTS];
            prefetch(letter.job, letter.bytes);
        }
        admit(receiver, inbox->slots[next % INBOX_SLOTS].job);
    }
    atomic_store_explicit(&inbox->taken, next, memory_order_release);
    return true;
}

void inbox_destroy(struct inbox *inbox)
{
    for (unsigned size_class = 0; size_class < SIZE_CLASSES; size_class++)
        pool_destroy(&inbox->sender.fresh[size_class]);
}
