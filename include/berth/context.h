/* A context schedules tasks over its data. Contexts are independent and may coexist. */
#ifndef BERTH_CONTEXT_H
#define BERTH_CONTEXT_H

#include <berth/machine.h>
#include <berth/place.h>
#include <berth/resource.h>

typedef struct berth_context berth_context;

/* A field that is set wins over the environment variable beside it. */
typedef struct berth_context_desc {
    berth_machine *machine BERTH_ZERO;
    const int *devices BERTH_ZERO; /* the devices to use; by default all */
    uint64_t device_count BERTH_ZERO;
    /* BERTH_DEVICE_BUDGET: most bytes per device for data and scratch. Beyond it, Berth evicts. */
    uint64_t device_budget BERTH_ZERO;
    uint64_t window BERTH_ZERO;  /* BERTH_WINDOW: most tasks pending at once; by default 32768 */
    uint64_t workers BERTH_ZERO; /* BERTH_WORKERS: CPU workers; by default one a core */
    /* BERTH_STREAMS: streams per device for tasks, 1 to 8; by default 8. Above 1, there is another
     * for urgent tasks. */
    uint64_t streams BERTH_ZERO;
    /* BERTH_PIN_CAP: the most wrapped bytes that are registered, and apart from that the most that
     * are pinned for tasks on the host; by default 8 GiB. The rest is staged. */
    uint64_t pin_cap BERTH_ZERO;
    /* Resources that replace the defaults of their places, one a place; the host takes one that is
     * pinned and mapped, and one that is not. The context retains them, calls them on any thread,
     * and caches what they give. With several devices,
     * their memory must be open to peers, or portable. Berth's staging chunks stay its own. */
    berth_resource *const *resources BERTH_ZERO;
    uint64_t resource_count BERTH_ZERO;
    /* BERTH_AUTO_REPLAY: whether tasks that repeat are replayed as CUDA graphs; by default on. */
    berth_switch auto_replay BERTH_ZERO;
    /* BERTH_SUMMARY: whether to print where the time went, to stderr, as the context is destroyed.
     */
    berth_switch summary BERTH_ZERO;
    /* BERTH_TRACE and BERTH_DOT: files to replace with a timeline for Perfetto, and with the task
     * graph for Graphviz. An empty name means none. After a wait on the context, each has every
     * task that was waited for. */
    const char *trace BERTH_ZERO;
    const char *dot BERTH_ZERO;
    /* BERTH_COPY_BUDGET: the most bytes of other ranks' data that a rank keeps (berth/ranks.h); by
     * default 8 GiB. Beyond it, the least recently used go. It must be the same on every rank. */
    uint64_t copy_budget BERTH_ZERO;
    /* BERTH_LAUNCHERS: the threads that call `cuda` bodies and launch kernels on each device, 1 to
     * 8, each on streams of its own. By default there is one until launches prove slow, as those of
     * cuBLAS are, and then up to 8 on half the cores. A part of a split GPU has one. */
    uint64_t launchers BERTH_ZERO;
} berth_context_desc;

/* Totals since the context was created, but for the figures marked "now". */
typedef struct berth_counters {
    uint64_t tasks_submitted;
    uint64_t tasks_on_host; /* bodies started, by where */
    uint64_t tasks_on_device;
    uint64_t tasks_failed;
    uint64_t tasks_skipped; /* for a spoiled input or a cancelled group */
    uint64_t copies;
    uint64_t bytes_up; /* from host or managed memory to a device */
    uint64_t bytes_down;
    uint64_t bytes_peer;
    uint64_t bytes_host;  /* between pageable, pinned and managed memory */
    uint64_t allocations; /* that the caches could not serve */
    uint64_t evictions;
    uint64_t stream_waits;      /* of one stream for another */
    uint64_t events;            /* created; they are reused */
    uint64_t devices_used;      /* that ran a task */
    uint64_t device_bytes;      /* now, over all devices, caches included */
    uint64_t peak_device_bytes; /* the most that any one device held */
    uint64_t registered_bytes;  /* now, of wrapped memory that asked to be pinned */
    uint64_t bytes_local;       /* copied between two instances on one device */
    uint64_t tasks_replayed;    /* submitted by a recording's launch, or replayed automatically */
    uint64_t tasks_in_graphs;   /* that ran as part of a CUDA graph; a loop's count once it ends */
    uint64_t graph_launches;    /* a loop on a device is one */
    uint64_t graphs_built;
    uint64_t graph_updates; /* tasks whose arguments or addresses were changed in a built graph */
    uint64_t graph_tasks;   /* now, held by built graphs */
    uint64_t tasks_foreign; /* that were left to other ranks, and are not among those submitted */
    uint64_t bytes_sent;    /* of data, to other ranks */
    uint64_t bytes_received;
} berth_counters;

BERTH_API berth_status berth_context_create_sized(const berth_context_desc *desc, size_t desc_size,
                                                  berth_context **context);
BERTH_API berth_status berth_context_counters_sized(berth_context *context,
                                                    berth_counters *counters, size_t counters_size);

/* Starts the context's threads. A device is not touched until something needs it. */
static inline berth_status berth_context_create(const berth_context_desc *desc,
                                                berth_context **context)
{
    return berth_context_create_sized(desc, sizeof *desc, context);
}

/* Blocks until every task has finished, writes wrapped data home, and destroys the context with
 * its data and groups. No other thread may be using it. Returns what a wait would have, or
 * else BERTH_ERROR_IO if a trace could not be written. The context is gone whatever the status,
 * except BERTH_ERROR_DEADLOCK: a lease or task is still open, or the caller is a body or the child
 * of a fork. Null is ignored. */
BERTH_API berth_status berth_context_destroy(berth_context *context);

/* Blocks until everything submitted before the call has finished and wrapped memory holds the
 * results. Leases and open tasks are waited for only by what depends on them.
 *
 * Of the failures since the last wait on the context, returns the first in submission order. It
 * leaves out those that a wait on the task's group has reported, and cancellations of groups. */
BERTH_API berth_status berth_context_wait(berth_context *context);

/* Orders everything submitted from now on, copies and CPU tasks too, after the work that is in
 * `stream` now. Does not wait, and does not keep the handle.
 *
 * If the stream is being captured, it instead blocks as berth_context_wait does, and then binds the
 * calling thread's submissions to that capture. They are recorded (berth/replay.h), and a fence on
 * the same stream, or the context's destruction, adds them to the graph. If that cannot be done,
 * the error says why and the capture is invalidated; if it is never asked for, ending the capture
 * fails. The graph takes its inputs from wrapped memory, leaves its results there, and may outlive
 * the context; but that memory must last as long as the graph does, whatever a release callback
 * says. Other data that it writes are left with no value. */
BERTH_API berth_status berth_context_after(berth_context *context, berth_stream stream);

/* Makes `stream` wait for every task submitted before the call, and for wrapped device, pinned
 * and managed memory to hold the results. Blocks until those tasks are issued and those on CPUs
 * have finished. It waits for the GPU only where one of them cannot start otherwise: a CPU task or
 * a copy by a CPU (of pageable memory, or from host to managed) that follows a kernel, or a task
 * short of memory. Failures of tasks are left for a wait to report, so the result of a task that
 * fails by its status word may reach wrapped memory. */
BERTH_API berth_status berth_context_fence(berth_context *context, berth_stream stream);

/* Gives cached memory back to the system, and drops automatic replay's graphs. Blocks until the
 * last users of that memory finish. */
BERTH_API berth_status berth_context_trim(berth_context *context);

static inline berth_status berth_context_counters(berth_context *context, berth_counters *counters)
{
    return berth_context_counters_sized(context, counters, sizeof *counters);
}

/* The bytes copied so far from one place to another: host, managed or a device. A composite's
 * blocks, and other memory on a device, count as that device's. */
BERTH_API berth_status berth_context_link_bytes(berth_context *context, berth_place from,
                                                berth_place to, uint64_t *bytes);

#endif
