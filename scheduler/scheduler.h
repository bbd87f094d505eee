/* The scheduler is a state machine under one lock, which is never held across a driver call or a
 * body. Threads, or one caller in virtual time, drive it through step functions:
 *
 *   inbox -> dependencies -> ready queue -> residency -> coherence -> outbox -> stream -> retire
 *                                ^                           |
 *                                +--- parked or starved <----+
 *
 * Unless a function says otherwise, its caller holds the lock. */
#ifndef BERTH_SCHEDULER_SCHEDULER_H
#define BERTH_SCHEDULER_SCHEDULER_H

#include "scheduler/balance.h"
#include "scheduler/communicators.h"
#include "scheduler/costs.h"
#include "scheduler/failure.h"
#include "scheduler/future/agenda.h"
#include "scheduler/gpu.h"
#include "scheduler/inbox.h"
#include "scheduler/io_threads.h"
#include "scheduler/memory.h"
#include "scheduler/replay/automatic.h"
#include "scheduler/replay/workshop.h"
#include "scheduler/status_words.h"
#include "scheduler/workers.h"

#include <berth/network.h>

/* As the context's descriptor gives them. */
struct trace_options {
    const char *timeline, *dot;
    berth_switch summary;
    int rank, ranks; /* zero with no network */
};

struct scheduler_options {
    berth_machine *machine;
    uint64_t devices;
    uint64_t device_budget; /* zero for each device's whole memory */
    uint64_t pin_cap;
    berth_resource *resources[MEMORY_COMPOSITE]; /* by memory; null for the machine's own */
    uint64_t window;
    unsigned workers;
    berth_node_share cores;       /* that the workers are bound to */
    unsigned device_sharers;      /* the ranks that each device's default budget is for */
    const berth_network *network; /* or null */
    unsigned compute_lanes;
    unsigned launchers; /* zero for as many as pay */
    bool auto_replay;
    struct trace_options trace;
    /* Called without the lock when the scheduler has done with a destroyed datum. */
    void (*forget)(berth_data *data);
};

/* Why a job cannot go on: a stream has yet to settle, or else a memory is all claimed. */
struct obstacle {
    struct stream *stream;
    uint64_t tick;
    struct memory *memory;
};

enum {
    MOST_OUTSIDE_WORK = 8
};

/* What berth_context_after put before the jobs from `serial` on. */
struct outside_work {
    uint64_t serial;
    struct stamp stamp;
};

struct scheduler {
    /* Fixed. */
    berth_machine *machine;
    uint64_t devices;
    uint64_t window;
    uint64_t smallest_budget;
    uint64_t pin_cap;
    unsigned compute_lanes;
    bool runs_twins;
    bool has_graphs, auto_replay;
    void (*forget)(berth_data *data);
    struct gpu *gpus;                /* by ordinal */
    struct tracer *tracer;           /* null unless something is traced */
    struct courier *courier;         /* null unless there is a network */
    struct memory *memories;         /* by base, but for composites */
    uint64_t *link_bytes;            /* by pair of those */
    _Atomic(struct failure *) fault; /* set once */

    char gap[CACHE_LINE];
    struct inbox inbox;

    struct lock lock;
    bool stopping;
    bool has_spoiled;              /* until then, no task needs to check its inputs */
    bool has_hybrids;              /* until then, the workers' load is not kept */
    atomic_bool write_back_failed; /* so the next wait must look at every datum */
    uint64_t next_serial;
    uint64_t tick;
    uint64_t pending;        /* jobs that a wait would wait for */
    uint64_t unissued;       /* tasks that a fence would wait for */
    uint64_t hurry;          /* callers that wait for work to be issued */
    uint64_t up_to_program;  /* tasks so marked that are not yet issued */
    struct job_queue chores; /* ready jobs that any thread takes on, since they run no body */
    struct gathering gathering;

    struct agenda agenda;
    struct stream *needs;
    struct obstacle obstacle;
    struct outside_work outside[MOST_OUTSIDE_WORK]; /* oldest first */
    unsigned outside_count;

    struct list held_streams;
    struct list waiters;
    int spinning_waiters;
    struct list openings; /* granted and not yet ended */
    struct list groups;
    struct failure *unreported;
    berth_counters counters;
    uint64_t devices_used;
    uint64_t random; /* for the order of steps in virtual time */

    struct pool ops, markers, instances, replicas, regions, boxes, shelves, doubted_writers;
    struct pool private_copies;
    struct memory composites;
    struct annexes annexes;
    struct communicators communicators;
    unsigned collectives_launching;
    bool collectives_aborted;
    struct status_words status_words;
    struct workers workers;
    struct io_threads io;
    struct costs costs;
    struct workshop workshop;
    struct automatic automatic;
};

/* Call these without the lock. `scheduler` starts zeroed, and needs destroying even if its start
 * failed. By then nothing may be pending. It is gone even if its trace could not be written. */
berth_status scheduler_start(struct scheduler *scheduler, const struct scheduler_options *options);
berth_status scheduler_destroy(struct scheduler *scheduler);

/* Frees every cached block, waiting for its last uses. */
void scheduler_trim(struct scheduler *scheduler);

/* The context's devices that can address the memory of all of `targets`. Needs no lock. */
uint64_t scheduler_devices_reaching(const struct scheduler *scheduler, uint64_t targets);

/* The fault, if there has been one. Needs no lock. */
static inline berth_status scheduler_check_fault(struct scheduler *scheduler)
{
    const struct failure *fault = scheduler->fault;
    return fault ? FAIL(fault->status, "%s", fault->message) : BERTH_OK;
}

static inline void scheduler_lock(struct scheduler *scheduler)
{
    lock_take(&scheduler->lock);
}

static inline void scheduler_unlock(struct scheduler *scheduler)
{
    lock_drop(&scheduler->lock);
}

static inline struct gpu *scheduler_first_gpu(const struct scheduler *scheduler)
{
    return &scheduler->gpus[lowest_bit(scheduler->devices)];
}

/* Whose mover copies between host memories. With no GPU there is one that has nothing else. */
static inline struct gpu *scheduler_host_copier(const struct scheduler *scheduler)
{
    return scheduler->devices ? scheduler_first_gpu(scheduler) : scheduler->gpus;
}

static inline struct memory *scheduler_device_memory(const struct scheduler *scheduler,
                                                     uint64_t device)
{
    return &scheduler->memories[MEMORY_DEVICE + device];
}

static inline memory_id scheduler_memory_count(const struct scheduler *scheduler)
{
    return device_memory(scheduler->machine->device_count);
}

static inline uint64_t *scheduler_link_bytes(struct scheduler *scheduler, memory_id from,
                                             memory_id to)
{
    return &scheduler->link_bytes[from * scheduler_memory_count(scheduler) + to];
}

#endif
