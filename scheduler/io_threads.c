#include "scheduler/io_threads.h"

#include "scheduler/body.h"
#include "scheduler/chores.h"
#include "scheduler/prepare.h"
#include "scheduler/trace/trace.h"

#include <math.h>

static void run(struct scheduler *scheduler, berth_task *task)
{
    struct venue venue = {.borrowed = true};
    if (!prepare_on_host(scheduler, task, &venue))
        return;
    struct activity *activity = scheduler->tracer ? trace_file_body(scheduler->tracer, task) : NULL;
    chores_run(scheduler);
    scheduler_unlock(scheduler);
    body_declare_on_host(scheduler->machine, task);
    activity_begin(activity, NULL);
    struct failure *failure = body_run_on_host(scheduler->machine, task);
    activity_end(activity, NULL);
    scheduler_lock(scheduler);
    task_adopt_failure(scheduler, task, failure);
    task_conclude(scheduler, task);
}

static void *io_main(void *argument)
{
    struct scheduler *scheduler = argument;
    struct io_threads *io = &scheduler->io;
    captures_disregard(scheduler->machine->driver);
    scheduler_lock(scheduler);
    while (!scheduler->stopping) {
        admit_mail_patiently(scheduler);
        chores_run(scheduler);
        struct job *job = job_queue_pop(&io->ready);
        if (job) {
            if (io->ready.count)
                bell_ring(&io->mail);
            io->busy++;
            if (job->type == JOB_RELEASE)
                chore_run(scheduler, job);
            else
                run(scheduler, task_of(job));
            io->busy--;
            continue;
        }
        scheduler_unlock(scheduler);
        lock_take(&io->listening);
        bell_await(&io->mail, INFINITY);
        lock_drop(&io->listening);
        scheduler_lock(scheduler);
    }
    scheduler_unlock(scheduler);
    /* Each passes the word on to the next. */
    bell_ring(&io->mail);
    return NULL;
}

berth_status io_threads_start(struct scheduler *scheduler)
{
    struct io_threads *io = &scheduler->io;
    if (scheduler->machine->stepped)
        return BERTH_OK;
    berth_status status = BERTH_OK;
    lock_take(&io->starting);
    while (status == BERTH_OK && io->count < IO_THREADS) {
        status = thread_start("berth-io", io_main, scheduler, &io->threads[io->count]);
        if (status == BERTH_OK)
            topology_bind_worker(&scheduler->machine->topology, io->threads[io->count++], 0, 1);
    }
    lock_drop(&io->starting);
    return status;
}

void io_threads_stop(struct scheduler *scheduler)
{
    bell_ring(&scheduler->io.mail);
    for (unsigned index = 0; index < scheduler->io.count; index++)
        pthread_join(scheduler->io.threads[index], NULL);
}
