/* A context's share of one device: its streams, and the work on the way to them. */
#ifndef BERTH_SCHEDULER_GPU_H
#define BERTH_SCHEDULER_GPU_H

#include "places/staging.h"
#include "scheduler/crew.h"
#include "scheduler/pace.h"
#include "scheduler/stopwatch.h"
#include "scheduler/stream.h"

/* A duty that one thread at a time carries out: its own, or any that waits. */
struct role {
    struct queue outbox;
    bool taken;
    bool asleep;
    bool has_thread;
    pthread_t thread;
    double busy_until;    /* in virtual time, with the calls of its last step */
    char gap[CACHE_LINE]; /* submitters read the bell, and nothing else here */
    struct bell bell;
    char gap_after[CACHE_LINE];
};

static inline void role_call(struct role *role)
{
    bell_ring(&role->bell);
}

/* A stream for the caller's code in an open task. */
struct loan {
    struct link link;
    const struct site *site;
    struct venue venue;
};

struct gpu {
    struct scheduler *scheduler;
    struct device *device;
    int ordinal;
    atomic_bool open;
    struct lock open_lock;

    struct job_queue ready;
    struct job_queue hungry;  /* ready, but for an upload that must wait its turn */
    struct job_queue put_off; /* write-backs that wait for uploads to end */
    struct list homeward;     /* data with a final result here */
    uint64_t prefetched;      /* turns of the plan */
    uint64_t stalled;         /* tasks that the rest wait for */
    double load;              /* estimated seconds of the tasks placed here that have not retired */
    double peer_egress;       /* and of the copies from here to peers */
    double refused_excess;    /* over the lightest load, when it last tried to shed work */
    uint64_t in_flight;
    double seconds_in_flight;
    uint64_t unmarked_lanes, marked_lanes;
    uint64_t
        awaited_by; /* devices whose outboxes wait for a marker that this one has yet to issue */
    bool helped;    /* by a waiter, while its dispatcher was asleep */
    unsigned next_lane;
    unsigned launched_since_poll;
    bool launched_brief;
    unsigned batches;
    double issued_at, polled_at;
    double lockstep_until; /* by the host's clock; or zero */
    struct pace pace;
    struct stream streams[LANES];
    struct list spare_markers;
    struct list spare_loans;
    struct queue enclaves;
    unsigned enclave_count;
    CUevent handover; /* for carrying a lane to another stream */

    struct role dispatcher, mover;
    struct crew crew;
    struct staging staging; /* the mover's */
    struct stopwatch stopwatch;
};

static inline void gpu_count_launches(struct gpu *gpu, unsigned count)
{
    gpu->launched_since_poll += count;
    gpu->pace.burst += count;
}

void gpu_init(struct scheduler *scheduler, struct gpu *gpu, int ordinal);

/* Starts the device and makes the streams, unless that is done. Call it without the scheduler's
 * lock; or call gpu_ensure_open, which lets go of it if there is anything to do. */
berth_status gpu_open(struct gpu *gpu);
berth_status gpu_ensure_open(struct gpu *gpu);

/* May let go of the lock. */
berth_status gpu_lend_stream(struct gpu *gpu, const struct site *site, struct loan **loan);

/* Once nothing is pending: the first destroys what bodies kept, the second the rest. */
void gpu_quiesce(struct gpu *gpu);
void gpu_close(struct gpu *gpu);

void gpu_quiesce_venue(struct gpu *gpu, struct venue *venue, bool device_usable);

#endif
