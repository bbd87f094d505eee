/* What carries messages between ranks. berth/mpi.h has one, so only a port to another library
 * needs this.
 *
 * Berth calls a network on any of its threads, but on one at a time. Nothing may block but `join`
 * and `close`. An error from any other function ends the context's work. Berth then tries to post
 * that to each rank, and calls `close`. */
#ifndef BERTH_NETWORK_H
#define BERTH_NETWORK_H

#include <berth/context.h>

#define BERTH_MAX_NOTE_BYTES 16384

/* Either a note has come, or else the transfer with that ticket is over. It never grows. */
typedef struct berth_network_event {
    const void *note; /* good until the next poll, and aligned to 8 bytes */
    uint64_t note_bytes;
    void *ticket;
} berth_network_event;

/* This rank is number `index` of `count` that see the same hardware. This struct never grows. */
typedef struct berth_node_share {
    uint32_t index, count; /* a count of zero means one */
} berth_node_share;

typedef struct berth_network {
    void *user BERTH_ZERO; /* for the functions */
    int32_t rank BERTH_ZERO;
    int32_t ranks BERTH_ZERO;
    /* The ranks' default workers, and their default devices and budgets, do not overlap. */
    berth_node_share cores BERTH_ZERO;
    berth_node_share devices BERTH_ZERO;

    /* Called first, on every rank, even one whose context has failed. Returns once all have called
     * it: BERTH_OK if all were ready. */
    berth_status (*join)(void *user, bool ready) BERTH_ZERO;

    /* Copies a note, and delivers it. Those from one rank to another keep their order. */
    berth_status (*post)(void *user, int to, const void *note, uint64_t bytes) BERTH_ZERO;

    /* Start a transfer of any size but zero, from or to host memory. The n-th send from one rank to
     * another meets the n-th receive there, which has the same size and was started first. */
    berth_status (*send)(void *user, int to, const void *address, uint64_t bytes,
                         void *ticket) BERTH_ZERO;
    berth_status (*receive)(void *user, int from, void *address, uint64_t bytes,
                            void *ticket) BERTH_ZERO;

    /* Moves things on. BERTH_NOT_READY if there is no event. */
    berth_status (*poll)(void *user, berth_network_event *event) BERTH_ZERO;

    /* Called last, once. If `orderly`, no transfer is under way, but notes may be: it delivers this
     * rank's, and drops those that come. Every rank then calls it so, unless some network fails at
     * the last moment, so it must not wait for ever. Otherwise it must wait for no other rank, and
     * leave the memory of transfers alone from then on. */
    void (*close)(void *user, bool orderly) BERTH_ZERO;
} berth_network;

BERTH_API berth_status berth_network_context_create_sized(const berth_network *network,
                                                          size_t network_size,
                                                          const berth_context_desc *desc,
                                                          size_t desc_size,
                                                          berth_context **context);

/* Makes this rank's part of a context, and blocks until all have. If one fails, all do. Unless the
 * network itself is refused, it is joined and, in the end, closed, whatever the status. */
static inline berth_status berth_network_context_create(const berth_network *network,
                                                        const berth_context_desc *desc,
                                                        berth_context **context)
{
    return berth_network_context_create_sized(network, sizeof *network, desc, sizeof *desc,
                                              context);
}

/* Words a network's failure for berth_last_error, and returns `status`. */
BERTH_API berth_status berth_network_fail(berth_status status, const char *format, ...)
    __attribute__((__format__(__printf__, 2, 3)));

#endif
