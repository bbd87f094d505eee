/* The courier's calls to the network, and what follows when one fails. All let go of the lock. */
#ifndef BERTH_SCHEDULER_COURIER_WIRE_H
#define BERTH_SCHEDULER_COURIER_WIRE_H

#include "scheduler/courier/courier.h"

/* These do nothing unless the line is open. An error breaks it, and is the scheduler's fault. */

/* The note's body is what has been put in `draft_body`. */
void wire_post(struct courier *courier, int to, struct note note);
void wire_post_status(struct courier *courier, int to, struct note note, const char *message);

void wire_send(struct courier *courier, int to, const void *address, uint64_t bytes, void *ticket);
void wire_receive(struct courier *courier, int from, void *address, uint64_t bytes, void *ticket);

/* Returns whether there was an event. */
bool wire_poll(struct courier *courier, berth_network_event *event);

/* Tells every other rank of the scheduler's fault. `call` is where the ranks diverged, if so. */
void wire_raise_alarm(struct courier *courier, uint64_t call);
void wire_hear_alarm(struct courier *courier, const struct note *note);

/* The rest keep the lock. */

/* Null if memory has run out, which is then the scheduler's fault. */
struct kept_note *wire_keep(struct courier *courier, const struct note *note);

/* Puts the message in `text`, after this rank's number unless it already has a rank's. */
void wire_sign(const struct courier *courier, const char *message, char text[static MESSAGE_BYTES]);

#endif
