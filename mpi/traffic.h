/* The messages that are under way: notes that go out, and transfers either way.
 *
 * MPI lets no message overtake another, so their order tells them apart and one tag serves all.
 * Each rank has a *lane* for each kind of message, which is a queue. MPI sees only the first few of
 * a lane, and is asked only about the very first, so a backlog slows neither matching nor polling.
 */
#ifndef MPI_TRAFFIC_H
#define MPI_TRAFFIC_H

#include <berth/network.h>

#include <mpi.h>

enum {
    TAG = 0
};

typedef enum lane_kind {
    LANE_NOTES,
    LANE_SENDS,
    LANE_RECEIVES,
    LANE_KINDS
} lane_kind;

/* Duplicates of the caller's communicator. With one for both, MPI would search past the waiting
 * messages of one sort to match the other. */
typedef struct channels {
    MPI_Comm notes, transfers;
} channels;

typedef struct traffic traffic;

/* Null if there is no memory. */
traffic *traffic_create(channels over, int ranks);

/* It must be idle. Null is ignored. */
void traffic_destroy(traffic *self);

berth_status traffic_post(traffic *self, int to, const void *note, uint64_t bytes);
berth_status traffic_transfer(traffic *self, lane_kind kind, int peer, void *address,
                              uint64_t bytes, void *ticket);

/* Gives the ticket of a transfer that is over, or else returns BERTH_NOT_READY. */
berth_status traffic_poll(traffic *self, void **ticket);

bool traffic_is_idle(const traffic *self);

/* Makes it idle, whatever the other ranks do. */
void traffic_abandon(traffic *self);

#endif
