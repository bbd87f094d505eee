#include "scheduler/courier/parcel.h"

#include "scheduler/body.h"
#include "scheduler/coherence.h"
#include "scheduler/courier/wire.h"
#include "scheduler/lifecycle.h"
#include "scheduler/prepare.h"
#include "scheduler/spoil.h"
#include "scheduler/trace/trace.h"

#include <stdlib.h>

static bool sends(const struct parcel *parcel)
{
    return !access_writes(parcel->task->accesses);
}

static void reply(struct courier *courier, const struct note *offer, enum note_type answer)
{
    wire_post(courier, offer->from, (struct note){(uint16_t)answer, .key = offer->key});
}

static void turn_down(struct courier *courier, const struct note *note)
{
    if (note->type == NOTE_OFFER)
        reply(courier, note, NOTE_DECLINE);
}

/* Whether the value may go in a note, in which case that is charged for. */
static bool take_credit(struct account *account, uint64_t bytes)
{
    if (bytes <= MOST_FREE_BYTES)
        return true;
    if (bytes > MOST_BODY_BYTES || account->sent + bytes > CREDIT_BYTES)
        return false;
    account->sent += bytes;
    return true;
}

static void return_credit(struct courier *courier, const struct note *note)
{
    struct account *account = &courier->accounts[note->from];
    if (note->type != NOTE_VALUE || note->bytes <= MOST_FREE_BYTES ||
        (account->taken += note->bytes) < CREDIT_BYTES / 4)
        return;
    wire_post(courier, note->from, (struct note){NOTE_CREDIT, .key = account->taken});
    account->taken = 0;
}

/* Between the instance and `packed`, in the parcel's direction. */
static void copy_value(struct scheduler *scheduler, const struct parcel *parcel, void *packed)
{
    if (!parcel->bytes)
        return;
    const struct access *access = parcel->task->accesses;
    struct box_end instance = {access->data, access->memory, access->address};
    struct box_end flat = {access->data, MEMORY_ANYWHERE, packed};
    struct span prefix = {0, parcel->bytes / access->data->element_size};
    struct box_copy copy;
    datum_describe_copy(sends(parcel) ? flat : instance, sends(parcel) ? instance : flat,
                        access->data->has_length ? &prefix : NULL, &copy);
    scheduler_unlock(scheduler);
    copy_on_host(scheduler->machine, &copy);
    scheduler_lock(scheduler);
}

/* The simulator is told what the network will touch. A copy to or from scratch tells it itself. */
static void *lend_to_network(struct scheduler *scheduler, const struct parcel *parcel)
{
    if (parcel->extras.scratch)
        return parcel->extras.scratch;
    if (machine_checks_accesses(scheduler->machine)) {
        scheduler_unlock(scheduler);
        body_declare_on_host(scheduler->machine, parcel->task);
        scheduler_lock(scheduler);
    }
    return parcel->task->accesses->address;
}

/* On success the instance is the parcel's. On BERTH_NOT_READY it is parked, and otherwise its task
 * has a failure. */
static berth_status take_hold(struct scheduler *scheduler, struct parcel *parcel)
{
    berth_task *task = parcel->task;
    berth_status status = prepare_task(scheduler, task);
    if (status == BERTH_NOT_READY) {
        job_park(scheduler, &task->job);
    } else if (status == BERTH_OK) {
        coherence_commit(scheduler, task, (struct stamp){0});
        if (scheduler->tracer)
            parcel->activity = trace_parcel(scheduler->tracer, task);
        scheduler_unlock(scheduler);
        activity_begin(parcel->activity, NULL);
        scheduler_lock(scheduler);
    } else if (!task->failure) {
        set_message("%s datum \"%s\" %s rank %d: %s", sends(parcel) ? "sending" : "receiving",
                    datum_name(task->accesses->data), sends(parcel) ? "to" : "from", parcel->peer,
                    berth_last_error());
        task_adopt_failure(scheduler, task, failure_new(status, task->job.serial));
    }
    return status;
}

static void finish(struct courier *courier, struct parcel *parcel)
{
    struct scheduler *scheduler = courier->scheduler;
    berth_task *task = parcel->task;
    if (list_holds(&courier->waiting, &parcel->waiting))
        list_remove(&courier->waiting, &parcel->waiting);
    if (parcel->is_expected)
        map_take(&courier->expected, parcel->key);
    if (task->tick && (parcel->activity || machine_checks_accesses(scheduler->machine))) {
        scheduler_unlock(scheduler);
        activity_end(parcel->activity, NULL);
        machine_host_done(scheduler->machine, task);
        scheduler_lock(scheduler);
    }
    if (parcel->kept)
        return_credit(courier, &parcel->kept->note);
    free(parcel->kept);
    task_conclude(scheduler, task);
}

static void finish_delivered(struct courier *courier, struct parcel *parcel)
{
    berth_counters *counters = &courier->scheduler->counters;
    *(sends(parcel) ? &counters->bytes_sent : &counters->bytes_received) += parcel->bytes;
    finish(courier, parcel);
}

static void finish_for_fault(struct courier *courier, struct parcel *parcel)
{
    parcel->task->failure = failure_share(courier->scheduler->fault);
    finish(courier, parcel);
}

static bool reserve(struct courier *courier, struct map *map)
{
    berth_status status = map_reserve(map);
    if (status != BERTH_OK)
        spoil_everything_for(courier->scheduler, status);
    return status == BERTH_OK;
}

/* Returns false if the parcel has failed instead. */
static bool expect_note(struct courier *courier, struct parcel *parcel)
{
    if (courier->scheduler->fault || !reserve(courier, &courier->expected)) {
        finish_for_fault(courier, parcel);
        return false;
    }
    map_add(&courier->expected, parcel->key, parcel);
    parcel->is_expected = true;
    list_append(&courier->waiting, &parcel->waiting);
    return true;
}

static void send(struct courier *courier, struct parcel *parcel)
{
    struct scheduler *scheduler = courier->scheduler;
    const berth_task *task = parcel->task;
    berth_status status = take_hold(scheduler, parcel);
    if (status == BERTH_NOT_READY)
        return;
    if (status != BERTH_OK) {
        struct note spoiled = {NOTE_SPOILED, (uint16_t)task->failure->status, .key = parcel->key};
        wire_post_status(courier, parcel->peer, spoiled, task->failure->message);
        finish(courier, parcel);
        return;
    }
    const berth_data *data = task->accesses->data;
    parcel->bytes = data->has_length ? parcel->lengths[0] * data->element_size : data->bytes;
    struct note note = {NOTE_VALUE, .key = parcel->key, .bytes = parcel->bytes};
    if (take_credit(&courier->accounts[parcel->peer], parcel->bytes)) {
        copy_value(scheduler, parcel, courier->draft_body);
        wire_post(courier, parcel->peer, note);
        finish_delivered(courier, parcel);
        return;
    }
    if (parcel->extras.scratch)
        copy_value(scheduler, parcel, parcel->extras.scratch);
    note.type = NOTE_OFFER;
    if (expect_note(courier, parcel))
        wire_post(courier, parcel->peer, note);
}

static void receive(struct courier *courier, struct parcel *parcel)
{
    struct scheduler *scheduler = courier->scheduler;
    berth_task *task = parcel->task;
    if (!parcel->kept && !(parcel->kept = map_take(&courier->arrived, parcel->key))) {
        expect_note(courier, parcel);
        return;
    }
    const struct note *note = &parcel->kept->note;
    if (note->type == NOTE_SPOILED) {
        set_message("%s", (const char *)note_body(note));
        task->failure = failure_new((berth_status)note->status, task->job.serial);
        finish(courier, parcel);
        return;
    }
    berth_status status = take_hold(scheduler, parcel);
    if (status == BERTH_NOT_READY)
        return;
    if (status != BERTH_OK) {
        turn_down(courier, note);
        finish(courier, parcel);
        return;
    }
    parcel->bytes = note->bytes;
    parcel->lengths[0] = note->bytes / task->accesses->data->element_size;
    if (note->type == NOTE_VALUE) {
        copy_value(scheduler, parcel, note_body(note));
        finish_delivered(courier, parcel);
        return;
    }
    list_append(&courier->waiting, &parcel->waiting);
    wire_receive(courier, parcel->peer, lend_to_network(scheduler, parcel), parcel->bytes, parcel);
    reply(courier, note, NOTE_ACCEPT);
}

void parcel_advance(struct courier *courier, berth_task *task)
{
    struct parcel *parcel = task_parcel(task);
    (sends(parcel) ? send : receive)(courier, parcel);
}

static void hear_answer(struct courier *courier, const struct note *answer)
{
    struct parcel *parcel = map_take(&courier->expected, answer->key);
    parcel->is_expected = false;
    if (answer->type == NOTE_ACCEPT)
        wire_send(courier, parcel->peer, lend_to_network(courier->scheduler, parcel), parcel->bytes,
                  parcel);
    else
        finish(courier, parcel);
}

void parcel_hear(struct courier *courier, const struct note *note)
{
    if (note->type == NOTE_ACCEPT || note->type == NOTE_DECLINE) {
        hear_answer(courier, note);
        return;
    }
    bool has_room = !courier->scheduler->fault && reserve(courier, &courier->arrived);
    struct kept_note *kept = has_room ? wire_keep(courier, note) : NULL;
    if (!kept) {
        turn_down(courier, note);
        return;
    }
    struct parcel *parcel = map_take(&courier->expected, note->key);
    if (!parcel) {
        map_add(&courier->arrived, note->key, kept);
        return;
    }
    parcel->is_expected = false;
    parcel->kept = kept;
    list_remove(&courier->waiting, &parcel->waiting);
    receive(courier, parcel);
}

void parcel_transferred(struct courier *courier, struct parcel *parcel)
{
    if (!sends(parcel) && parcel->extras.scratch)
        copy_value(courier->scheduler, parcel, parcel->extras.scratch);
    finish_delivered(courier, parcel);
}

void parcels_wind_up(struct courier *courier)
{
    MAP_EACH(entry, &courier->arrived)
        turn_down(courier, &((const struct kept_note *)entry->value)->note);
    map_destroy(&courier->arrived, free);
    courier->arrived = (struct map){0};
    for (struct link *link = courier->waiting.first, *next; link; link = next) {
        struct parcel *parcel = CONTAINER(link, struct parcel, waiting);
        next = link->next;
        if (courier->state == LINE_BROKEN || (parcel->is_expected && !sends(parcel)))
            finish_for_fault(courier, parcel);
    }
}
