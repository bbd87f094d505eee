#include "scheduler/courier/courier.h"

#include "scheduler/chores.h"
#include "scheduler/courier/parcel.h"
#include "scheduler/courier/wire.h"
#include "scheduler/lifecycle.h"
#include "scheduler/waiter.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

static const double SPIN_SECONDS = 500e-6;
static const double SHORTEST_NAP = 50e-6;
static const double LONGEST_NAP = 1e-3;
static const double IDLE_NAP = 10e-3; /* an alarm may come at any time */

enum {
    EVENTS_PER_STEP = 64,
    STEPS_OF_A_STAND_IN = 8 /* in one nap */
};

void courier_ask(struct courier *courier, struct ballot *ballot)
{
    struct waiter waiter = {.kind = WAIT_ANSWER, .deadline = INFINITY, .remaining = 1};
    courier->asker = &waiter;
    courier->asked = ballot;
    bell_ring(&courier->role.bell);
    wait_for_answer(courier->scheduler, &waiter);
}

void courier_answer(struct courier *courier)
{
    waiter_finish(courier->asker, NULL);
    courier->asker = NULL;
    courier->asked = NULL;
}

/* After a fault only the farewell is still worth waiting for, and that only with a network. */
static bool heed_fault(struct courier *courier)
{
    if (!courier->scheduler->fault)
        return false;
    if (courier->state == LINE_BROKEN || courier->asked != &courier->ballots[BALLOT_FAREWELL])
        courier_answer(courier);
    if (!courier->alarmed)
        wire_raise_alarm(courier, 0);
    if (courier->wound_up)
        return false;
    courier->wound_up = true;
    parcels_wind_up(courier);
    return true;
}

static bool take_parcel(struct courier *courier)
{
    struct job *job = job_queue_pop(&courier->ready);
    if (job)
        parcel_advance(courier, task_of(job));
    return job;
}

/* Each of these may let go of the lock, so it goes on until none has. */
static bool tend(struct courier *courier)
{
    bool progressed = false;
    while (take_parcel(courier) || heed_fault(courier) || ballot_advance(courier) ||
           journal_advance(courier))
        progressed = true;
    return progressed;
}

static void read_note(struct courier *courier, const struct note *note)
{
    switch (note->type) {
    case NOTE_VOTE:
    case NOTE_VERDICT:
        ballot_hear(courier, note);
        break;
    case NOTE_CALLS:
        journal_hear(courier, note);
        break;
    case NOTE_CREDIT:
        courier->accounts[note->from].sent -= note->key;
        break;
    case NOTE_ALARM:
        wire_hear_alarm(courier, note);
        break;
    default:
        parcel_hear(courier, note);
    }
}

static bool take_event(struct courier *courier)
{
    berth_network_event event;
    if (!wire_poll(courier, &event))
        return false;
    if (event.note)
        read_note(courier, event.note);
    else
        parcel_transferred(courier, event.ticket);
    return true;
}

bool courier_step(struct courier *courier)
{
    struct role *role = &courier->role;
    if (role->taken || courier->state == LINE_UNJOINED)
        return false;
    role->taken = true;
    atomic_store_explicit(&courier->steps, courier->steps + 1, memory_order_relaxed);
    bool progressed = tend(courier);
    bool heard = true;
    for (unsigned events = 0; heard && events < EVENTS_PER_STEP; events++) {
        heard = take_event(courier);
        progressed |= tend(courier) || heard;
    }
    role->taken = false;
    if (progressed)
        courier->active_at = clock_seconds();
    if (role->asleep && courier_expects_news(courier)) {
        role->asleep = false;
        bell_ring(&role->bell);
    }
    return progressed;
}

/* While a worker stands in it keeps off the lock, as it may have taken that very worker's core. */
static void take_nap(struct courier *courier, double seconds)
{
    for (unsigned steps = courier->steps;
         !bell_await(&courier->role.bell, seconds) && courier->steps - steps >= STEPS_OF_A_STAND_IN;
         steps = courier->steps)
        seconds = LONGEST_NAP;
}

/* It spins only on a core that no worker wants. Workers look for news between their tasks. */
static void rest(struct courier *courier)
{
    struct scheduler *scheduler = courier->scheduler;
    double idle = clock_seconds() - courier->active_at;
    bool expects = courier_expects_news(courier);
    bool has_core = scheduler->workers.awake < scheduler->workers.count;
    double nap = fmax(idle / 8, expects && has_core ? SHORTEST_NAP : LONGEST_NAP);
    nap = fmin(nap, courier->transfers ? SHORTEST_NAP : expects ? LONGEST_NAP : IDLE_NAP);
    courier->role.asleep = nap > LONGEST_NAP;
    bool spins = expects && has_core && (idle < SPIN_SECONDS || courier->transfers);
    scheduler_unlock(scheduler);
    if (spins)
        sched_yield();
    else
        take_nap(courier, nap);
    scheduler_lock(scheduler);
    courier->role.asleep = false;
}

static void *courier_main(void *argument)
{
    struct courier *courier = argument;
    struct scheduler *scheduler = courier->scheduler;
    captures_disregard(scheduler->machine->driver);
    scheduler_lock(scheduler);
    while (!scheduler->stopping) {
        /* With every worker in a body, nobody else would see the parcels that are in the mail. */
        if (!scheduler->devices && !scheduler->workers.watch && !courier->stand_ins)
            admit_mail_patiently(scheduler);
        bool progressed = courier_step(courier);
        if (!chores_run(scheduler) && !progressed)
            rest(courier);
    }
    scheduler_unlock(scheduler);
    return NULL;
}

berth_status courier_start(struct scheduler *scheduler, const berth_network *network)
{
    size_t accounts = (size_t)network->ranks * sizeof(struct account);
    struct courier *courier = scheduler->courier = heap_allocate(sizeof *courier + accounts);
    if (!courier)
        return NO_HEAP("a context");
    courier->scheduler = scheduler;
    courier->network = *network;
    TRY(journal_start(&courier->journal));
    if (scheduler->machine->stepped)
        return BERTH_OK;
    TRY(thread_start("berth-courier", courier_main, courier, &courier->role.thread));
    courier->role.has_thread = true;
    return BERTH_OK;
}

void courier_note_joined(struct courier *courier)
{
    scheduler_lock(courier->scheduler);
    courier->state = LINE_OPEN;
    scheduler_unlock(courier->scheduler);
}

void courier_destroy(struct courier *courier)
{
    if (!courier)
        return;
    bell_ring(&courier->role.bell);
    if (courier->role.has_thread)
        pthread_join(courier->role.thread, NULL);
    if (courier->state == LINE_DONE)
        courier->network.close(courier->network.user, true);
    journal_destroy(&courier->journal);
    map_destroy(&courier->arrived, free);
    free(courier->expected.entries);
    free(courier);
}
