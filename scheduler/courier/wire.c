#include "scheduler/courier/wire.h"

#include "scheduler/spoil.h"

#include <stdio.h>
#include <string.h>

#define SIGNATURE "on rank "

void wire_sign(const struct courier *courier, const char *message, char text[static MESSAGE_BYTES])
{
    int length = 0;
    if (strncmp(message, SIGNATURE, strlen(SIGNATURE)) != 0)
        length = snprintf(text, MESSAGE_BYTES, SIGNATURE "%d: ", courier->network.rank);
    (void)snprintf(text + length, MESSAGE_BYTES - (size_t)length, "%s", message);
}

static berth_status post_draft(struct courier *courier, int to, struct note note)
{
    const berth_network *network = &courier->network;
    note.from = network->rank;
    courier->draft = note;
    return network->post(network->user, to, &courier->draft, note_size(&note));
}

static struct note with_message(struct courier *courier, struct note note, const char *message)
{
    if (note.status != BERTH_OK) {
        wire_sign(courier, message, courier->draft_body);
        note.bytes = strlen(courier->draft_body) + 1;
    }
    return note;
}

static void hang_up(struct courier *courier)
{
    scheduler_unlock(courier->scheduler);
    courier->network.close(courier->network.user, false);
    scheduler_lock(courier->scheduler);
    courier->state = LINE_BROKEN;
    courier->alarmed = true;
    courier->wound_up = false;
}

/* It tries each rank, whatever became of the last. Returns whether all went well. */
static bool alert_all(struct courier *courier, struct note alarm, const char *message)
{
    alarm = with_message(courier, alarm, message);
    bool posted = true;
    scheduler_unlock(courier->scheduler);
    for (int to = 0; to < courier->network.ranks; to++)
        if (to != courier->network.rank)
            posted &= post_draft(courier, to, alarm) == BERTH_OK;
    scheduler_lock(courier->scheduler);
    return posted;
}

static void break_line(struct courier *courier)
{
    char cause[MESSAGE_BYTES];
    set_message("the network has failed: %s", berth_last_error());
    (void)snprintf(cause, sizeof cause, "%s", berth_last_error());
    spoil_everything_for(courier->scheduler, BERTH_ERROR_NETWORK);
    alert_all(courier, (struct note){NOTE_ALARM, .status = BERTH_ERROR_NETWORK}, cause);
    hang_up(courier);
}

void wire_raise_alarm(struct courier *courier, uint64_t call)
{
    const struct failure *fault = courier->scheduler->fault;
    struct note alarm = {NOTE_ALARM, (uint16_t)fault->status, .key = call};
    courier->alarmed = true;
    if (courier->state == LINE_OPEN && !alert_all(courier, alarm, fault->message))
        break_line(courier);
}

/* Both ways round the ring, since a failed network may not have reached every rank. */
static void pass_alarm_on(struct courier *courier, const struct note *heard)
{
    int rank = courier->network.rank;
    int last = courier->network.ranks - 1;
    struct note alarm = with_message(courier, *heard, note_body(heard));
    scheduler_unlock(courier->scheduler);
    (void)post_draft(courier, rank == last ? 0 : rank + 1, alarm);
    (void)post_draft(courier, rank == 0 ? last : rank - 1, alarm);
    scheduler_lock(courier->scheduler);
}

void wire_hear_alarm(struct courier *courier, const struct note *note)
{
    set_message("%s", (const char *)note_body(note));
    if (note->status == BERTH_ERROR_DIVERGED)
        journal_add_own_call(courier, note->key);
    courier->alarmed = true;
    spoil_everything_for(courier->scheduler, (berth_status)note->status);
    if (note->status != BERTH_ERROR_NETWORK)
        return;
    /* That rank has gone, and will answer no offer and no farewell. */
    pass_alarm_on(courier, note);
    hang_up(courier);
}

static bool begin_call(struct courier *courier)
{
    if (courier->state != LINE_OPEN)
        return false;
    scheduler_unlock(courier->scheduler);
    return true;
}

static void end_call(struct courier *courier, berth_status status)
{
    scheduler_lock(courier->scheduler);
    if (status != BERTH_OK)
        break_line(courier);
}

void wire_post(struct courier *courier, int to, struct note note)
{
    if (begin_call(courier))
        end_call(courier, post_draft(courier, to, note));
}

void wire_post_status(struct courier *courier, int to, struct note note, const char *message)
{
    wire_post(courier, to, with_message(courier, note, message));
}

void wire_send(struct courier *courier, int to, const void *address, uint64_t bytes, void *ticket)
{
    const berth_network *network = &courier->network;
    courier->transfers++;
    if (begin_call(courier))
        end_call(courier, network->send(network->user, to, address, bytes, ticket));
}

void wire_receive(struct courier *courier, int from, void *address, uint64_t bytes, void *ticket)
{
    const berth_network *network = &courier->network;
    courier->transfers++;
    if (begin_call(courier))
        end_call(courier, network->receive(network->user, from, address, bytes, ticket));
}

bool wire_poll(struct courier *courier, berth_network_event *event)
{
    if (!begin_call(courier))
        return false;
    *event = (berth_network_event){0};
    berth_status status = courier->network.poll(courier->network.user, event);
    end_call(courier, status == BERTH_NOT_READY ? BERTH_OK : status);
    if (status == BERTH_OK && !event->note)
        courier->transfers--;
    return status == BERTH_OK;
}

struct kept_note *wire_keep(struct courier *courier, const struct note *note)
{
    struct kept_note *kept = heap_allocate(offsetof(struct kept_note, note) + note_size(note));
    if (kept)
        memcpy(&kept->note, note, note_size(note));
    else
        spoil_everything_for(courier->scheduler, NO_HEAP("a message from another rank"));
    return kept;
}
