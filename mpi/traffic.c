#include "mpi/traffic.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/errors.h"

enum {
    LANE_WINDOW = 32,      /* the messages of a lane that MPI sees at once */
    PIECE_BYTES = 1 << 30, /* MPI counts in ints */
    SMALL_NOTE_BYTES = 192,
    GRACE_SECONDS = 2
};

/* A note, or a piece of a transfer. */
typedef struct message {
    struct message *next;
    MPI_Request request;
    void *address;
    int bytes;
    bool is_large; /* it has room for any note, and not just a small one */
    bool ends_transfer;
    void *ticket;
    char note[];
} message;

typedef struct lane {
    message *first, *last;
    message *unstarted; /* the first that MPI has not seen */
    int started;
    int peer;
    lane_kind kind;
} lane;

struct traffic {
    channels over;
    message *spare[2]; /* by `is_large` */
    /* The lanes that have messages, longest unserved first, and the request of each one's first. */
    int busy_count;
    lane **busy;
    MPI_Request *requests;
    lane lanes[];
};

static lane *lane_to(traffic *self, int peer, lane_kind kind)
{
    return &self->lanes[(size_t)peer * LANE_KINDS + kind];
}

traffic *traffic_create(channels over, int ranks)
{
    size_t lanes = (size_t)ranks * LANE_KINDS;
    traffic *self = calloc(1, sizeof *self + lanes * sizeof(lane));
    if (!self)
        return NULL;
    self->over = over;
    self->busy = calloc(lanes, sizeof(lane *));
    self->requests = calloc(lanes, sizeof(MPI_Request));
    if (!self->busy || !self->requests) {
        traffic_destroy(self);
        return NULL;
    }
    for (int peer = 0; peer < ranks; peer++)
        for (lane_kind kind = 0; kind < LANE_KINDS; kind++)
            *lane_to(self, peer, kind) = (lane){.peer = peer, .kind = kind};
    return self;
}

static void free_messages(message *first)
{
    for (message *next; first; first = next) {
        next = first->next;
        free(first);
    }
}

void traffic_destroy(traffic *self)
{
    if (!self)
        return;
    free_messages(self->spare[false]);
    free_messages(self->spare[true]);
    free(self->busy);
    free(self->requests);
    free(self);
}

static message *take_message(traffic *self, bool is_large)
{
    message *taken = self->spare[is_large];
    if (taken)
        self->spare[is_large] = taken->next;
    else
        taken = malloc(sizeof *taken + (is_large ? BERTH_MAX_NOTE_BYTES : SMALL_NOTE_BYTES));
    if (taken)
        *taken = (message){.request = MPI_REQUEST_NULL, .is_large = is_large};
    return taken;
}

static void recycle(traffic *self, message *used)
{
    used->next = self->spare[used->is_large];
    self->spare[used->is_large] = used;
}

static berth_status start(const traffic *self, const lane *way, message *next)
{
    MPI_Comm over = way->kind == LANE_NOTES ? self->over.notes : self->over.transfers;
    if (way->kind == LANE_RECEIVES)
        return CALL(MPI_Irecv, next->address, next->bytes, MPI_BYTE, way->peer, TAG, over,
                    &next->request);
    return CALL(MPI_Isend, next->address, next->bytes, MPI_BYTE, way->peer, TAG, over,
                &next->request);
}

static berth_status fill_window(const traffic *self, lane *way)
{
    for (; way->unstarted && way->started < LANE_WINDOW; way->started++) {
        berth_status status = start(self, way, way->unstarted);
        if (status != BERTH_OK)
            return status;
        way->unstarted = way->unstarted->next;
    }
    return BERTH_OK;
}

static void watch(traffic *self, lane *way)
{
    self->busy[self->busy_count] = way;
    self->requests[self->busy_count++] = way->first->request;
}

/* Drops the first message of a busy lane, and sends the lane to the back of the line. */
static berth_status advance(traffic *self, int index)
{
    lane *way = self->busy[index];
    size_t later = (size_t)(--self->busy_count - index);
    memmove(&self->busy[index], &self->busy[index + 1], later * sizeof(lane *));
    memmove(&self->requests[index], &self->requests[index + 1], later * sizeof(MPI_Request));

    message *over = way->first;
    way->first = over->next;
    way->started--;
    recycle(self, over);
    if (!way->first)
        return BERTH_OK;
    berth_status status = fill_window(self, way);
    watch(self, way);
    return status;
}

static berth_status enqueue(traffic *self, lane *way, message *added)
{
    *(way->first ? &way->last->next : &way->first) = added;
    way->last = added;
    if (!way->unstarted)
        way->unstarted = added;
    berth_status status = fill_window(self, way);
    if (way->first == added)
        watch(self, way);
    return status;
}

berth_status traffic_post(traffic *self, int to, const void *note, uint64_t bytes)
{
    if (bytes > BERTH_MAX_NOTE_BYTES)
        return berth_network_fail(BERTH_ERROR_INVALID, "a note is over BERTH_MAX_NOTE_BYTES");
    message *copy = take_message(self, bytes > SMALL_NOTE_BYTES);
    if (!copy)
        return out_of_memory();
    copy->address = memcpy(copy->note, note, bytes);
    copy->bytes = (int)bytes;

    lane *way = lane_to(self, to, LANE_NOTES);
    berth_status status = enqueue(self, way, copy);
    if (status != BERTH_OK || way->first != copy)
        return status;
    /* A small note has usually gone already. Then any number can follow it without a poll. */
    int gone = 0, newest = self->busy_count - 1;
    status = CALL(MPI_Test, &self->requests[newest], &gone, MPI_STATUS_IGNORE);
    return status == BERTH_OK && gone ? advance(self, newest) : status;
}

berth_status traffic_transfer(traffic *self, lane_kind kind, int peer, void *address,
                              uint64_t bytes, void *ticket)
{
    berth_status status = BERTH_OK;
    for (uint64_t done = 0; done < bytes && status == BERTH_OK; done += PIECE_BYTES) {
        message *piece = take_message(self, false);
        if (!piece)
            return out_of_memory();
        piece->address = (char *)address + done;
        piece->ends_transfer = bytes - done <= PIECE_BYTES;
        piece->bytes = piece->ends_transfer ? (int)(bytes - done) : PIECE_BYTES;
        piece->ticket = ticket;
        status = enqueue(self, lane_to(self, peer, kind), piece);
    }
    return status;
}

berth_status traffic_poll(traffic *self, void **ticket)
{
    while (self->busy_count > 0) {
        int index = MPI_UNDEFINED, found = 0;
        berth_status status =
            CALL(MPI_Testany, self->busy_count, self->requests, &index, &found, MPI_STATUS_IGNORE);
        if (status != BERTH_OK)
            return status;
        if (index == MPI_UNDEFINED)
            break;

        const message over = *self->busy[index]->first;
        status = advance(self, index);
        if (status != BERTH_OK)
            return status;
        if (over.ends_transfer) {
            *ticket = over.ticket;
            return BERTH_OK;
        }
    }
    return BERTH_NOT_READY;
}

bool traffic_is_idle(const traffic *self)
{
    return self->busy_count == 0;
}

/* Whether MPI had done with the request by the deadline. Either way, the request is freed. */
static bool settles(MPI_Request *request, double deadline)
{
    for (int over = 0; MPI_Test(request, &over, MPI_STATUS_IGNORE) == MPI_SUCCESS && !over;) {
        if (MPI_Wtime() > deadline) {
            (void)MPI_Request_free(request);
            return false;
        }
        sched_yield();
    }
    return true;
}

static void cancel_receives(lane *way)
{
    for (message *each = way->first; each != way->unstarted; each = each->next)
        if (each->request != MPI_REQUEST_NULL)
            (void)MPI_Cancel(&each->request);
}

/* The last note may be the one that tells the peer why this rank has gone. */
static void start_the_rest(const traffic *self, lane *way)
{
    while (way->unstarted && start(self, way, way->unstarted) == BERTH_OK)
        way->unstarted = way->unstarted->next;
}

static void empty_lane(traffic *self, lane *way, double deadline)
{
    for (message *each = way->first, *next; each != way->unstarted; each = next) {
        next = each->next;
        /* MPI may yet read a note that has not gone, so that one is never freed. */
        if (settles(&each->request, deadline) || way->kind != LANE_NOTES)
            recycle(self, each);
    }
    free_messages(way->unstarted);
}

/* MPI can take back neither a send nor a receive that has met one. Those get a while to finish. One
 * that is left after that has no partner, and so touches no memory, unless its peer has stalled. */
void traffic_abandon(traffic *self)
{
    for (int index = 0; index < self->busy_count; index++) {
        lane *way = self->busy[index];
        way->first->request = self->requests[index]; /* null, if it ended in an error */
        if (way->kind == LANE_RECEIVES)
            cancel_receives(way);
        else if (way->kind == LANE_NOTES)
            start_the_rest(self, way);
    }
    double deadline = MPI_Wtime() + GRACE_SECONDS;
    while (self->busy_count > 0)
        empty_lane(self, self->busy[--self->busy_count], deadline);
}
