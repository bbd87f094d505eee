/* A JOB_PARCEL: one end of a datum's journey to another rank. The sender's reads the datum on the
 * host, and the receiver's writes it there, or spoils it with the sender's failure.
 *
 * A small value goes in a note. A large one is offered, and travels only once the receiver has room
 * and has accepted. So a transfer that has begun waits for nothing, and transfers pair up by their
 * order alone. */
#ifndef BERTH_SCHEDULER_COURIER_PARCEL_H
#define BERTH_SCHEDULER_COURIER_PARCEL_H

#include "scheduler/courier/courier.h"

struct parcel {
    struct extras extras; /* its task's, which has scratch if the datum must be packed */
    uint64_t lengths[2];
    uint64_t key; /* the same at both ends, and no other parcel's */
    int peer;

    berth_task *task;
    struct link waiting;
    struct kept_note *kept; /* that the receiver is to act on */
    bool is_expected;
    uint64_t bytes;
    struct activity *activity;
};

static inline struct parcel *task_parcel(const berth_task *task)
{
    return CONTAINER(task->extras, struct parcel, extras);
}

/* For whoever has the role. */
void parcel_advance(struct courier *courier, berth_task *task);
void parcel_hear(struct courier *courier, const struct note *note);
void parcel_transferred(struct courier *courier, struct parcel *parcel);

/* After a fault: declines all offers, and fails the parcels that nothing will now end. */
void parcels_wind_up(struct courier *courier);

#endif
