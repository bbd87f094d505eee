/* Threads, locks and the real clock. */
#ifndef BERTH_SUPPORT_THREAD_H
#define BERTH_SUPPORT_THREAD_H

#include <berth/base.h>

#include <pthread.h>
#include <stdatomic.h>

double clock_seconds(void);

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static inline void prefetch_to_write(const void *address)
{
#if defined(__x86_64__)
    /* Every x86-64 takes this, but compilers emit it only for a named processor. */
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Starts a thread with signals blocked, so that the program's handlers run on its own threads. */
berth_status thread_start(const char *name, void *(*run)(void *), void *argument,
                          pthread_t *thread);

/* Goes up in the child of each fork that follows a successful call of forks_watch. */
extern unsigned fork_count;
berth_status forks_watch(void);

/* A mutex for short sections: it spins a little before it sleeps. Unlocked when zeroed. */
struct lock {
    atomic_uint state;
};

enum {
    LOCK_FREE,
    LOCK_HELD,
    LOCK_CONTENDED
};

void lock_take_slowly(struct lock *lock);
void lock_wake(struct lock *lock);

static inline bool lock_try(struct lock *lock)
{
    unsigned expected = LOCK_FREE;
    return atomic_compare_exchange_strong(&lock->state, &expected, LOCK_HELD);
}

static inline void lock_take(struct lock *lock)
{
    if (!lock_try(lock))
        lock_take_slowly(lock);
}

static inline void lock_drop(struct lock *lock)
{
    if (atomic_exchange(&lock->state, LOCK_FREE) == LOCK_CONTENDED)
        lock_wake(lock);
}

/* Wakes one particular thread. A ring is remembered until that thread next hears it, and costs a
 * system call only if the thread is asleep. Silent when zeroed. */
struct bell {
    atomic_uint state;
};

void bell_ring(struct bell *bell);

/* Spins until a ring, which it takes, or for `seconds`. Returns whether one came. */
bool bell_spin(struct bell *bell, double seconds);

/* Sleeps until a ring or for `seconds`, which may be infinite. May return early. Returns whether it
 * took a ring. */
bool bell_await(struct bell *bell, double seconds);

#endif
