/* A simulated machine. One lock guards all of it.
 *
 * What is ordered before what is settled as work is enqueued, so the checker judges it then, and
 * its verdict does not depend on the seed. The timeline runs the work later, in virtual time. */
#ifndef BERTH_PLACES_SIM_STATE_H
#define BERTH_PLACES_SIM_STATE_H

#include "places/driver.h"
#include "places/sim/clock.h"
#include "places/sim/handles.h"
#include "places/sim/model.h"
#include "support/interval_tree.h"
#include "support/list.h"
#include "support/status.h"

#include <pthread.h>

enum {
    NAME_BYTES = 64
};

/* A link's bandwidth, or a device's processors, shared by the operations that run through it. */
struct channel {
    double capacity;
    double spare, claims; /* these two matter only while it is being divided */
};

/* The moment when the first `count` operations of a stream have finished. */
struct point {
    struct stream *stream;
    uint64_t count;
};

/* Where the operation at the head of a stream stands. */
enum phase {
    PHASE_WAITING,      /* for a point of another stream */
    PHASE_STARTING,     /* until it is due */
    PHASE_GATHERING,    /* a part of a collective, for the other ranks */
    PHASE_NEEDS_ENGINE, /* a copy, while all engines are taken */
    PHASE_UNFOLDED,     /* a launch of a graph, while its nodes run */
    PHASE_RUNNING,      /* until it is due */
    PHASE_PERFORMING    /* some thread is doing the real work, with the lock dropped */
};

/* The nodes that whatever is captured next will depend on. */
struct frontier {
    CUgraphNode *nodes;
    size_t count, capacity;
};

/* Lasts as long as the machine, so that points stay valid. Once it has been destroyed and the host
 * has seen its work finish, a new stream may take it over, counts and all. */
struct stream {
    struct sim_device *device;
    struct sim_green *green; /* or null */
    uint32_t index;          /* in vector clocks */
    int priority;            /* of its kernels; the smaller goes first */
    bool blocking;           /* forms a barrier with its device's legacy stream */
    bool destroyed;
    uint64_t group; /* of NCCL, that its last collective was launched in */
    bool is_runner; /* of a graph's nodes: part of an executable, and none of the machine's */

    struct sim_capture *capture; /* or null */
    struct frontier frontier;
    CUgraphEdgeData *edges; /* that were last lent to the caller */

    uint64_t enqueued, finished;
    uint64_t last_work;  /* the count just after its last operation that is not a wait */
    uint64_t known;      /* how many the host has seen finish: its part of the host's clock */
    struct clock clock;  /* what its next operation follows, besides what the host has seen */
    struct list history; /* accesses that the host has not seen finish, oldest first */

    struct queue operations;
    struct queue posts; /* of watches, that it has yet to pass */
    struct link busy;   /* while it has operations */
    enum phase phase;
    double due;  /* when the phase ends; infinite if that is up to others */
    double rate; /* of work, while running; zero while more urgent kernels fill the device */
    double work_left, counted_at;
    struct link claimant; /* these three matter only while channels are being divided */
    double weight, most_rate;
};

struct event {
    struct sim_device *device;
    struct point point; /* of no stream until it is recorded */
    struct clock clock; /* what comes before the point */
    double patience;    /* how far the next poll moves the clock, in threaded mode */
    bool timed;
    double time;      /* when the point was reached, if timed */
    uint64_t capture; /* that it was last recorded in, or zero */
    struct frontier frontier;
};

/* Also stands for its primary context, whose handle is its address. A created context is
 * another of these with the same ordinal: it shares only the device's links. */
struct sim_device {
    int ordinal;
    bool created;
    struct node node;
    uint64_t retains;
    uint64_t peers; /* a bit for each device whose memory the context has enabled access to */
    uint64_t used;  /* bytes */
    bool fragments;
    struct list extents; /* its blocks, by offset, if it does */
    struct stream *legacy;
    bool doomed; /* its next kernel faults */
    bool faulted;
    double stall;   /* that its next kernel begins with */
    double resumes; /* when its last stall ends */
    int idle_engines;
    unsigned performing;
    struct channel processors, memory, up, down, host_link, peer_in, peer_out;
    struct channel to_peer[MAX_CARDS];
};

/* Its handle is its address, both as a CUgreenCtx and as a CUcontext. */
struct sim_green {
    struct sim_device *device; /* the primary context, which holds all but its streams */
    unsigned sms;
    bool destroyed;
    struct channel processors; /* its part of the device's */
    struct node node;
};

struct sim {
    struct driver driver;
    struct model model;
    pthread_mutex_t lock;
    pthread_cond_t progress; /* an operation has finished */
    bool threaded;
    bool timing_only;
    bool perturbed;
    uint64_t random;
    double stall_odds; /* for each operation */

    uint64_t calls_to_failure, allocations_to_failure;
    uint64_t findings;
    char first_finding[MESSAGE_BYTES];

    struct queue created; /* contexts, destroyed ones too */
    struct queue greens;  /* likewise */
    uint64_t splits;      /* of SMs, so far */
    struct list frames;   /* all threads' context stacks, oldest first */
    struct handles stream_handles, event_handles, pool_handles, array_handles, physical_handles,
        rank_handles, graph_handles, node_handles, executable_handles, object_handles;
    struct stream **streams;
    uint32_t stream_count;

    struct interval *blocks;
    struct queue quarantine;
    uint64_t quarantined; /* bytes */
    int file;             /* that backs physical memory, or -1 */
    uint64_t file_bytes;

    struct interval *reads, *writes; /* accesses that later ones can still race with */
    struct interval *owners;         /* of open host accesses, by address */
    struct list declarations;
    struct list calibrations;

    struct watch *lone_watch; /* since whose start nothing else has written, or null */
    uint64_t writing_watches; /* that have started and not ended */
    uint64_t writer;          /* the last thread to write memory, or zero */
    bool many_writers;

    struct list captures;
    uint64_t marks;                /* walks of graphs, so far */
    char uncapturable[NAME_BYTES]; /* the name of twins that break a capture, or empty */
    struct queue expired;          /* user objects, whose destructors run as the lock is dropped */

    struct queue cliques;
    struct list groups; /* that are open */
    uint64_t groups_started;
    uint64_t stalled_at; /* how many operations had come and gone when all last stood still */
    double stalled_since, stall_patience; /* in real seconds */

    double now;         /* the host's time */
    double device_time; /* of the last change on any device; never after `now` */
    double real_time;   /* when `now` was last read, in threaded mode */
    struct list busy;
    uint64_t operations_enqueued, operations_finished;
    /* The count of finished operations when a query first said "not ready" since `pass_time`. */
    uint64_t finished_at_poll;
    bool polled;
    struct channel host_out, host_in, pageable_up, pageable_down, host_to_host;

    struct sim_device devices[];
};

#endif
