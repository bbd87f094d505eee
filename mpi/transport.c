#include "mpi/transport.h"

#include <sched.h>
#include <stdlib.h>

#include "mpi/errors.h"

/* Ranks close together. One that is this late has lost its network at the very end. */
static const double DRAIN_SECONDS = 30;

typedef struct transport {
    channels over;
    traffic *traffic;
    bool disbanded; /* the ranks have agreed not to start */

    MPI_Request listener; /* a persistent receive, of a note from any rank */
    bool listening;       /* it is active; if not, `note` is the caller's */
    uint64_t note[BERTH_MAX_NOTE_BYTES / sizeof(uint64_t)];

    bool is_counting; /* MPI may still use the next and the last */
    uint64_t notes_due;
    uint64_t notes_received;
    uint64_t notes_posted[]; /* to each rank */
} transport;

static berth_status join(void *network, bool ready)
{
    transport *self = network;
    berth_status status = all_succeeded(self->over.notes, ready ? BERTH_OK : BERTH_ERROR_NETWORK);
    self->disbanded = status != BERTH_OK;
    return status;
}

static berth_status post(void *network, int to, const void *note, uint64_t bytes)
{
    transport *self = network;
    self->notes_posted[to]++;
    return traffic_post(self->traffic, to, note, bytes);
}

static berth_status start_send(void *network, int to, const void *address, uint64_t bytes,
                               void *ticket)
{
    transport *self = network;
    return traffic_transfer(self->traffic, LANE_SENDS, to, (void *)address, bytes, ticket);
}

static berth_status start_receive(void *network, int from, void *address, uint64_t bytes,
                                  void *ticket)
{
    transport *self = network;
    return traffic_transfer(self->traffic, LANE_RECEIVES, from, address, bytes, ticket);
}

static berth_status poll_notes(transport *self, berth_network_event *event)
{
    berth_status status = self->listening ? BERTH_OK : CALL(MPI_Start, &self->listener);
    if (status != BERTH_OK)
        return status;

    int arrived = 0, bytes = 0;
    MPI_Status envelope;
    status = CALL(MPI_Test, &self->listener, &arrived, &envelope);
    self->listening = status == BERTH_OK && !arrived;
    if (self->listening)
        return BERTH_NOT_READY;
    if (status == BERTH_OK)
        status = CALL(MPI_Get_count, &envelope, MPI_BYTE, &bytes);
    if (status != BERTH_OK)
        return status;
    self->notes_received++;
    *event = (berth_network_event){.note = self->note, .note_bytes = (uint64_t)bytes};
    return BERTH_OK;
}

static berth_status poll_traffic(transport *self, berth_network_event *event)
{
    void *ticket = NULL;
    berth_status status = traffic_poll(self->traffic, &ticket);
    if (status == BERTH_OK)
        *event = (berth_network_event){.ticket = ticket};
    return status;
}

static berth_status poll_both(void *network, berth_network_event *event)
{
    transport *self = network;
    /* After a note, the rest go first, so that a flood of notes starves nothing. */
    if (!self->listening) {
        berth_status status = poll_traffic(self, event);
        return status == BERTH_NOT_READY ? poll_notes(self, event) : status;
    }
    berth_status status = poll_notes(self, event);
    return status == BERTH_NOT_READY ? poll_traffic(self, event) : status;
}

static berth_status drop_an_event(transport *self, double deadline)
{
    berth_network_event dropped;
    berth_status status = poll_both(self, &dropped);
    if (status != BERTH_NOT_READY)
        return status;
    sched_yield();
    return MPI_Wtime() < deadline ? BERTH_OK : BERTH_NOT_READY;
}

/* A note that was left behind could be delivered on some later communicator. */
static berth_status drain(transport *self)
{
    double deadline = MPI_Wtime() + DRAIN_SECONDS;
    MPI_Request count = MPI_REQUEST_NULL;
    berth_status status = CALL(MPI_Ireduce_scatter_block, self->notes_posted, &self->notes_due, 1,
                               MPI_UINT64_T, MPI_SUM, self->over.transfers, &count);
    self->is_counting = status == BERTH_OK;
    /* Meanwhile, a rank that has not yet closed may be waiting for a note from this one. */
    while (status == BERTH_OK && self->is_counting) {
        int counted = 0;
        status = CALL(MPI_Test, &count, &counted, MPI_STATUS_IGNORE);
        self->is_counting = !counted;
        if (status == BERTH_OK)
            status = drop_an_event(self, deadline);
    }
    while (status == BERTH_OK &&
           (self->notes_received < self->notes_due || !traffic_is_idle(self->traffic)))
        status = drop_an_event(self, deadline);
    return status;
}

/* False if a note is halfway in, so that MPI may still write to the transport. */
static bool stop_listening(transport *self)
{
    if (!self->listening)
        return true;
    int stopped = 0;
    (void)MPI_Cancel(&self->listener);
    return MPI_Test(&self->listener, &stopped, MPI_STATUS_IGNORE) == MPI_SUCCESS && stopped;
}

static void destroy(transport *self)
{
    if (!self)
        return;
    bool stopped = stop_listening(self);
    if (self->listener != MPI_REQUEST_NULL)
        (void)MPI_Request_free(&self->listener);
    traffic_destroy(self->traffic);
    if (stopped && !self->is_counting)
        free(self);
}

static void close_network(void *network, bool orderly)
{
    transport *self = network;
    channels over = self->over;
    bool is_quiet = self->disbanded || (orderly && drain(self) == BERTH_OK);
    traffic_abandon(self->traffic);
    destroy(self);
    /* Freeing is collective. Channels that are kept also keep stray messages from all others. */
    if (is_quiet) {
        (void)MPI_Comm_free(&over.notes);
        (void)MPI_Comm_free(&over.transfers);
    }
}

static berth_status equip(transport *self, channels over, int ranks)
{
    self->over = over;
    self->listener = MPI_REQUEST_NULL;
    self->traffic = traffic_create(over, ranks);
    if (!self->traffic)
        return out_of_memory();
    return CALL(MPI_Recv_init, self->note, sizeof self->note, MPI_BYTE, MPI_ANY_SOURCE, TAG,
                over.notes, &self->listener);
}

berth_status transport_open(channels over, berth_network *network)
{
    int rank = 0, ranks = 1;
    (void)MPI_Comm_rank(over.notes, &rank);
    (void)MPI_Comm_size(over.notes, &ranks);

    transport *self = calloc(1, sizeof *self + (size_t)ranks * sizeof *self->notes_posted);
    berth_status status =
        all_succeeded(over.notes, self ? equip(self, over, ranks) : out_of_memory());
    if (status != BERTH_OK) {
        destroy(self);
        return status;
    }
    network->user = self;
    network->rank = rank;
    network->ranks = ranks;
    network->join = join;
    network->post = post;
    network->send = start_send;
    network->receive = start_receive;
    network->poll = poll_both;
    network->close = close_network;
    return BERTH_OK;
}
