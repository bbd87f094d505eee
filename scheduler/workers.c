#include "scheduler/workers.h"

#include "scheduler/body.h"
#include "scheduler/chores.h"
#include "scheduler/courier/courier.h"
#include "scheduler/courier/stand_in.h"
#include "scheduler/prepare.h"
#include "scheduler/trace/trace.h"
#include "support/heap.h"

#include <math.h>

static const double TINY_BODY_SECONDS = 0.5e-6;
static const double RACING_SECONDS_PER_TASK = 2e-6;
static const double SEARCH_SECONDS = 50e-6;
static const double TINY_SEARCH_PAUSE = 2e-6;
static const double WATCH_NAP = 200e-6;

enum {
    BODIES_PER_SAMPLE = 8,
    TINY_SAMPLES = 4
};

static bool bodies_are_tiny(const struct workers *workers)
{
    return workers->tiny_samples >= TINY_SAMPLES;
}

void workers_call(struct workers *workers)
{
    if (workers->looking) {
        unsigned news = atomic_load_explicit(&workers->news, memory_order_relaxed);
        atomic_store_explicit(&workers->news, news + 1, memory_order_relaxed);
    } else if (!workers->watch_napping) {
        bell_ring(&workers->mail);
    } else if (!bodies_are_tiny(workers)) {
        bell_ring(&workers->watch->bell);
    }
}

static void start_looking(struct scheduler *scheduler)
{
    scheduler->workers.looking++;
    if (scheduler->courier)
        scheduler->courier->stand_ins++;
}

static void stop_looking(struct scheduler *scheduler)
{
    scheduler->workers.looking--;
    if (scheduler->courier) {
        scheduler->courier->stand_ins--;
        courier_call(scheduler->courier);
    }
}

/* A chore may take long, so meanwhile this worker does not count as looking for tasks. */
static void run_chores(struct scheduler *scheduler)
{
    struct workers *workers = &scheduler->workers;
    if (!scheduler->chores.count)
        return;
    workers->looking--;
    if (workers->ready.count || bodies_are_tiny(workers))
        workers_call(workers);
    chores_run(scheduler);
    workers->looking++;
}

/* A parcel that is ready goes at once. News can wait while there are tiny tasks to do. */
static void run_errands(struct scheduler *scheduler)
{
    const struct workers *workers = &scheduler->workers;
    struct courier *courier = scheduler->courier;
    if (!courier->ready.count && workers->ready.count && bodies_are_tiny(workers))
        return;
    do {
        stand_in_step(scheduler);
        run_chores(scheduler);
    } while (courier->ready.count && !courier->role.taken);
}

berth_task *worker_take(struct worker *worker)
{
    struct scheduler *scheduler = worker->scheduler;
    struct workers *workers = &scheduler->workers;
    for (;;) {
        if (bodies_are_tiny(workers))
            admit_mail_sparingly(scheduler, &workers->ready);
        else
            admit_mail_patiently(scheduler);
        if (scheduler->courier)
            run_errands(scheduler);
        run_chores(scheduler);
        berth_task *task = task_of(job_queue_pop(&workers->ready));
        if (!task)
            return NULL;
        if (prepare_on_host(scheduler, task, &worker->venue)) {
            if (scheduler->tracer)
                worker->activity =
                    trace_worker_body(scheduler->tracer, task, (unsigned)(worker - workers->all));
            run_chores(scheduler);
            return task;
        }
    }
}

void worker_finish(struct worker *worker, berth_task *task, struct failure *failure, double seconds)
{
    worker->scheduler->workers.finished++;
    if (task->weight > 0 && !isnan(seconds) && !failure)
        costs_note(&worker->scheduler->costs, cost_class_of(task), ON_HOST,
                   fmax(seconds, TINY_BODY_SECONDS));
    task_adopt_failure(worker->scheduler, task, failure);
    task_conclude(worker->scheduler, task);
}

static void run(struct worker *worker, berth_task *task)
{
    struct scheduler *scheduler = worker->scheduler;
    struct workers *workers = &scheduler->workers;
    stop_looking(scheduler);
    /* With tiny bodies there may be mail left too, should this one turn out long. */
    if (workers->ready.count || bodies_are_tiny(workers))
        workers_call(workers);
    bool sampled = worker->bodies++ % BODIES_PER_SAMPLE == 0 ||
                   (task->weight > 0 && costs_want_samples(&scheduler->costs, cost_class_of(task)));
    scheduler_unlock(scheduler);

    double started = sampled ? clock_seconds() : 0;
    body_declare_on_host(scheduler->machine, task);
    activity_begin(worker->activity, NULL);
    struct failure *failure = body_run_on_host(scheduler->machine, task);
    activity_end(worker->activity, NULL);
    double seconds = sampled ? clock_seconds() - started : NAN;
    bool tiny = seconds < TINY_BODY_SECONDS;

    scheduler_lock(scheduler);
    start_looking(scheduler);
    if (sampled)
        workers->tiny_samples = tiny ? workers->tiny_samples + !bodies_are_tiny(workers) : 0;
    worker_finish(worker, task, failure, seconds);
}

/* Spins for a while, without the lock. Returns whether work may have come. */
static bool search(struct scheduler *scheduler)
{
    struct workers *workers = &scheduler->workers;
    unsigned news = workers->news;
    /* Tiny tasks are cheaper by the handful than each as it comes. */
    double pause = bodies_are_tiny(workers) ? TINY_SEARCH_PAUSE : 0;
    scheduler_unlock(scheduler);
    double started = clock_seconds();
    bool found = false;
    double spent = 0;
    while (!found && spent < SEARCH_SECONDS) {
        cpu_relax();
        spent = clock_seconds() - started;
        found = spent >= pause && (workers->news != news || inbox_mail(&scheduler->inbox));
    }
    scheduler_lock(scheduler);
    return found;
}

static bool is_surplus(const struct workers *workers)
{
    return bodies_are_tiny(workers) && workers->looking > 1;
}

static void work(struct worker *worker)
{
    struct scheduler *scheduler = worker->scheduler;
    struct workers *workers = &scheduler->workers;
    start_looking(scheduler);
    for (bool hopeful = true; !scheduler->stopping;) {
        berth_task *task = worker_take(worker);
        if (task) {
            uint64_t finished = workers->finished;
            run(worker, task);
            hopeful = true;
            /* Another worker is at the same tiny tasks, and will do better alone. */
            if (bodies_are_tiny(workers) && workers->finished > finished + 1)
                break;
        } else if (hopeful && !is_surplus(workers)) {
            bool abroad = courier_expects_news(scheduler->courier) && workers->looking == 1;
            hopeful = abroad ? stand_in_search(scheduler) : search(scheduler);
        } else {
            break;
        }
    }
    stop_looking(scheduler);
    /* Have the watch look, in case the other worker has a long body next. */
    if (workers->ready.count || scheduler->chores.count || inbox_mail(&scheduler->inbox))
        bell_ring(&workers->mail);
}

static void rouse_one(struct workers *workers)
{
    struct worker *worker = CONTAINER(workers->resting.last, struct worker, resting);
    if (!worker)
        return;
    list_remove(&workers->resting, &worker->resting);
    bell_ring(&worker->bell);
}

/* Returns once there is a job that no other worker will soon get to. */
static void keep_watch(struct worker *worker)
{
    struct scheduler *scheduler = worker->scheduler;
    struct workers *workers = &scheduler->workers;
    bool racing = bodies_are_tiny(workers) && workers->awake;
    while (!scheduler->stopping) {
        bool covered = racing || workers->looking;
        if (!covered) {
            admit_mail_patiently(scheduler);
            if (workers->ready.count || scheduler->chores.count)
                return;
        }
        uint64_t finished = workers->finished;
        double since = clock_seconds();
        workers->watch_napping = covered;
        scheduler_unlock(scheduler);
        bell_await(covered ? &worker->bell : &workers->mail, covered ? WATCH_NAP : INFINITY);
        scheduler_lock(scheduler);
        workers->watch_napping = false;

        double expected = covered ? (clock_seconds() - since) / RACING_SECONDS_PER_TASK : 0;
        racing = bodies_are_tiny(workers) && workers->awake &&
                 (double)(workers->finished - finished) >= expected;
    }
}

static void rest(struct worker *worker)
{
    struct scheduler *scheduler = worker->scheduler;
    struct workers *workers = &scheduler->workers;
    if (workers->watch) {
        list_append(&workers->resting, &worker->resting);
        while (list_holds(&workers->resting, &worker->resting) && !scheduler->stopping) {
            scheduler_unlock(scheduler);
            bell_await(&worker->bell, INFINITY);
            scheduler_lock(scheduler);
        }
        if (workers->watch)
            return;
    }
    workers->watch = worker;
    keep_watch(worker);
    workers->watch = NULL;
    rouse_one(workers);
    /* A second one, so that a burst of tasks wakes the workers along a tree. */
    if (workers->ready.count > 2 && !bodies_are_tiny(workers))
        rouse_one(workers);
}

static void *worker_main(void *argument)
{
    struct worker *worker = argument;
    struct scheduler *scheduler = worker->scheduler;
    captures_disregard(scheduler->machine->driver);
    scheduler_lock(scheduler);
    while (!scheduler->stopping) {
        rest(worker);
        scheduler->workers.awake++;
        work(worker);
        scheduler->workers.awake--;
        if (courier_expects_news(scheduler->courier))
            bell_ring(&scheduler->courier->role.bell);
    }
    scheduler_unlock(scheduler);
    venue_destroy_states(&worker->venue, true);
    return NULL;
}

berth_status workers_start(struct scheduler *scheduler, berth_node_share cores)
{
    struct workers *workers = &scheduler->workers;
    unsigned count = workers->count;
    if (!(workers->all = heap_allocate(count * sizeof *workers->all)))
        return NO_HEAP("the workers");
    for (unsigned index = 0; index < count; index++) {
        struct worker *worker = &workers->all[index];
        worker->scheduler = scheduler;
        if (scheduler->machine->stepped)
            continue;
        TRY(thread_start("berth-work", worker_main, worker, &worker->thread));
        worker->has_thread = true;
        topology_bind_worker(&scheduler->machine->topology, worker->thread,
                             cores.index * count + index, cores.count * count);
    }
    return BERTH_OK;
}

void workers_stop(struct scheduler *scheduler)
{
    struct workers *workers = &scheduler->workers;
    if (!workers->all)
        return;
    bell_ring(&workers->mail);
    for (unsigned index = 0; index < workers->count; index++)
        bell_ring(&workers->all[index].bell);
    for (unsigned index = 0; index < workers->count; index++) {
        struct worker *worker = &workers->all[index];
        if (worker->has_thread)
            pthread_join(worker->thread, NULL);
        else
            venue_destroy_states(&worker->venue, true);
    }
}
