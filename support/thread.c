#include "support/thread.h"

#include "support/status.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    LOCK_SPINS = 1000,
    LONGEST_TIMEOUT_SECONDS = 1000000
};

enum {
    BELL_SILENT,
    BELL_RUNG,
    BELL_AWAITED
};

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

berth_status thread_start(const char *name, void *(*run)(void *), void *argument, pthread_t *thread)
{
    /* A fault in a body must still reach the program's handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY, "starting the thread %s: %s", name, strerror(error));
    pthread_setname_np(*thread, name);
    return BERTH_OK;
}

unsigned fork_count;

static void count_fork(void)
{
    fork_count++;
}

berth_status forks_watch(void)
{
    /* Threads that race may each add the handler, which does no harm. */
    static atomic_bool watching;
    if (!watching && pthread_atfork(NULL, NULL, count_fork) != 0)
        return FAIL(BERTH_ERROR_OUT_OF_MEMORY, "no memory for a fork handler");
    watching = true;
    return BERTH_OK;
}

static void sleep_while(atomic_uint *word, unsigned value, const struct timespec *timeout)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, timeout, NULL, 0);
}

static void wake_one(atomic_uint *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

/* On one CPU, as an MPI rank often has, a spin only keeps the holder from running. */
static int lock_spins(void)
{
    static atomic_int known = -1;
    int spins = atomic_load_explicit(&known, memory_order_relaxed);
    if (spins < 0) {
        cpu_set_t cpus;
        bool has_one =
            sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1;
        known = spins = has_one ? 0 : LOCK_SPINS;
    }
    return spins;
}

void lock_take_slowly(struct lock *lock)
{
    for (int spins = lock_spins(); spins; spins--) {
        unsigned expected = LOCK_FREE;
        if (atomic_load_explicit(&lock->state, memory_order_relaxed) == LOCK_FREE &&
            atomic_compare_exchange_strong(&lock->state, &expected, LOCK_HELD))
            return;
        cpu_relax();
    }
    while (atomic_exchange(&lock->state, LOCK_CONTENDED) != LOCK_FREE)
        sleep_while(&lock->state, LOCK_CONTENDED, NULL);
}

void lock_wake(struct lock *lock)
{
    wake_one(&lock->state);
}

void bell_ring(struct bell *bell)
{
    if (atomic_load(&bell->state) != BELL_RUNG &&
        atomic_exchange(&bell->state, BELL_RUNG) == BELL_AWAITED)
        wake_one(&bell->state);
}

bool bell_spin(struct bell *bell, double seconds)
{
    double until = clock_seconds() + seconds;
    while (atomic_load(&bell->state) != BELL_RUNG) {
        if (clock_seconds() >= until)
            return false;
        cpu_relax();
    }
    atomic_store(&bell->state, BELL_SILENT);
    return true;
}

bool bell_await(struct bell *bell, double seconds)
{
    unsigned expected = BELL_SILENT;
    if (seconds > 0 && atomic_compare_exchange_strong(&bell->state, &expected, BELL_AWAITED)) {
        bool timed = seconds < LONGEST_TIMEOUT_SECONDS;
        struct timespec timeout = {.tv_sec = timed ? (time_t)seconds : 0};
        timeout.tv_nsec = timed ? (long)(1e9 * (seconds - (double)timeout.tv_sec)) : 0;
        sleep_while(&bell->state, BELL_AWAITED, timed ? &timeout : NULL);
    }
    return atomic_exchange(&bell->state, BELL_SILENT) == BELL_RUNG;
}
