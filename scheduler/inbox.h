/* The way from submitting threads to the scheduler, and back for the memory of retired tasks and
 * temporaries. Each side holds a lock of its own, and the two meet only in a few atomic words. */
#ifndef BERTH_SCHEDULER_INBOX_H
#define BERTH_SCHEDULER_INBOX_H

#include "scheduler/task.h"
#include "support/pool.h"

enum {
    INBOX_SLOTS = 32768,
    PREFETCH_DISTANCE = 4,
    SIZE_CLASSES = 70,
    NOT_A_BLOCK /* the class of a task that is part of another object */
};

/* The gaps keep what different threads write on different cache lines. */
struct inbox {
    struct {
        struct pool fresh[SIZE_CLASSES];
        struct node *recycled[SIZE_CLASSES];
        uint64_t taken_seen;
        uint64_t window_entries;
        uint64_t window_exits_seen;
    } sender;
    char gap1[CACHE_LINE];
    _Atomic uint64_t posted;
    char gap2[CACHE_LINE];
    _Atomic uint64_t taken;
    _Atomic uint64_t window_exits;
    char gap3[CACHE_LINE];
    _Atomic(struct node *) returned[SIZE_CLASSES];
    atomic_bool urgent; /* the mail holds a task with a priority */
    char gap4[CACHE_LINE];
    struct {
        struct queue retired[SIZE_CLASSES];
        struct node *latest[SIZE_CLASSES][PREFETCH_DISTANCE];
        _Atomic uint8_t retired_count[SIZE_CLASSES];
    } receiver;
    char gap5[CACHE_LINE];
    struct letter {
        struct job *job;
        size_t bytes; /* to prefetch */
    } slots[INBOX_SLOTS];
};

void inbox_destroy(struct inbox *inbox);

/* For the sender. A new task has a zeroed header, and is null if memory has run out. */
berth_task *inbox_new_task(struct inbox *inbox, size_t bytes);
void *inbox_new_block(struct inbox *inbox, size_t bytes, uint8_t *size_class);
void inbox_take_back(struct inbox *inbox, void *block, unsigned size_class); /* never posted */
bool inbox_post(struct inbox *inbox, struct job *job);
bool inbox_window_has_room(struct inbox *inbox, uint64_t window);

/* For the receiver. A drain takes at most `most` jobs, and returns whether there were any. */
bool inbox_drain(struct inbox *inbox, uint64_t most, void (*admit)(void *receiver, struct job *job),
                 void *receiver);
void inbox_return_task(struct inbox *inbox, berth_task *task, uint64_t window_places);
void inbox_return_block(struct inbox *inbox, void *block, unsigned size_class);

/* For anyone. */
static inline uint64_t inbox_mail(struct inbox *inbox)
{
    return inbox->posted - atomic_load_explicit(&inbox->taken, memory_order_relaxed);
}

#endif
