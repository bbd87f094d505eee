/* Threads for jobs that block, on a file or on an idle device, so that they hold up no worker or
 * dispatcher. In virtual time there are none, and those jobs go the usual way. */
#ifndef BERTH_SCHEDULER_IO_THREADS_H
#define BERTH_SCHEDULER_IO_THREADS_H

#include "scheduler/task.h"

struct scheduler;

enum {
    IO_THREADS = 8
};

struct io_threads {
    struct job_queue ready;
    unsigned busy;
    struct bell mail; /* one idle thread listens for the rest */
    struct lock listening;
    struct lock starting;
    unsigned count;
    pthread_t threads[IO_THREADS];
};

/* Call these without the lock. Starting is cheap to repeat; stopping needs a stopping scheduler. */
berth_status io_threads_start(struct scheduler *scheduler);
void io_threads_stop(struct scheduler *scheduler);

#endif
