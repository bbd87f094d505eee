/* Planted faults, chosen by the argument. Each must fail a run of the tests: see .ci/faults. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static volatile int unguarded;
static atomic_bool written;

static void *write_unguarded(void *unused)
{
    unguarded = 1;
    atomic_store_explicit(&written, 1, memory_order_relaxed);
    return unused;
}

/* The relaxed flag orders nothing. It keeps the two writes apart in time, for ThreadSanitizer can
 * miss accesses that coincide. */
static void race(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, write_unguarded, NULL) != 0)
        return;
    while (!atomic_load_explicit(&written, memory_order_relaxed))
        usleep(1000);
    unguarded = 2;
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    const char *fault = argc > 1 ? argv[1] : "";
    if (strcmp(fault, "race") == 0)
        race();
    else if (strcmp(fault, "hang") == 0)
        pause();
    else if (strcmp(fault, "cut-short") == 0)
        puts("1..2\nok 1 - the first of two");
    return 0;
}
