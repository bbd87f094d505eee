/* A task is one block: this header, its accesses, then whatever else was copied at submission. */
#ifndef BERTH_SCHEDULER_TASK_H
#define BERTH_SCHEDULER_TASK_H

#include "scheduler/datum.h"

#include <berth/task.h>

enum {
    ON_HOST = -1,
    ON_ANY_DEVICE = -2,
    MOST_DEPS = 1 << 24,
    ARGS_ALIGNMENT = 16,
    MOST_REPLAYED_ARGS = UINT16_MAX - 1,
    MOST_KERNEL_DEPS = 500 /* their pointers must fit CUDA's 4 KiB of parameters */
};

struct access {
    berth_data *data;
    struct link link;         /* in the datum's queue */
    struct access *followers; /* the last of a ring of accesses that this one blocks */
    union {
        struct access *next_follower; /* while blocked */
        uint64_t doubted_writer; /* once started: the tick of one whose result it reads, or zero */
    };
    struct span *box;
    char *address;
    memory_id memory;
    /* None of these changes while the task's body may run. */
    uint32_t index : 24;
    uint32_t mode : 2;        /* zero if its box is empty, and then it takes no part in anything */
    uint32_t gates : 1;       /* later readers follow it: it writes, or is a broadcast */
    uint32_t commutes : 1;    /* it does not follow others that do */
    uint32_t joint : 1;       /* its task's team shares the datum out */
    uint32_t shows_whole : 1; /* the box is Berth's doing, so the body is shown the whole datum */
    uint32_t blocked : 1;
    uint32_t pinned : 1;
};

struct doubted_writer {
    struct doubted_writer *next;
    uint64_t tick;
    uint32_t access; /* that read its result */
};

/* Where a body runs, with the state that bodies keep there. */
struct venue {
    CUstream stream;
    struct state *states;
    const struct enclave *enclave; /* null unless it is in a green or foreign context */
    bool borrowed;                 /* it is the caller's, so no state may stay */
};

struct berth_task {
    struct job job;
    struct link on_agenda;
    const char *name;
    berth_status (*body)(berth_task *task); /* null if it is a kernel, or the caller's code */
    const berth_kernel *kernel;
    const void *args;
    berth_group *group;
    struct venue *venue;
    struct extras *extras;
    struct failure *failure;
    struct stamp doubts; /* the writers of its inputs that may yet turn out to have failed */
    struct doubted_writer *more_doubted; /* those that its accesses had no room to name */
    uint64_t tick;
    float seconds; /* by its cost hint, or zero */
    float weight;  /* what it adds to the load where it is placed; zero until then */
    uint32_t access_count;
    uint32_t blocked_accesses;
    uint16_t args_size; /* or the most that this holds */
    int8_t device;
    uint8_t size_class;
    uint8_t fed_by; /* the device memory that woke it to try again, or zero */
    /* These are fixed at submission, so they are read without the lock. */
    bool in_window : 1;
    bool fenced : 1; /* a fence waits until it is issued */
    bool hasty : 1;  /* a write-back that does not wait for doubts to clear */
    bool lease : 1;
    bool io : 1;
    bool takes_turns : 1; /* its extras have `turns` */
    bool reduces : 1;     /* it contributes to a reduction, closes one, or starts a copy for one */
    bool auxiliary : 1;   /* a body of Berth's own: not counted, and reported only if at fault */
    bool : 0;
    bool pending : 1; /* a wait waits until it has retired */
    bool repeats : 1; /* it lists some datum more than once */
    bool issued : 1;
    bool stuck : 1;
    bool weighty : 1;       /* it is worth planning for */
    bool critical : 1;      /* the plan has it on a longest path */
    bool fetching : 1;      /* its uploads have had their turn */
    bool stalls : 1;        /* it is parked, and holds up its device's other tasks */
    bool roams : 1;         /* its device was chosen for it, and may still change */
    bool up_to_program : 1; /* it is open, or for a CPU, so it may wait for anything */
    bool in_convoy : 1;     /* it is launched with its predecessors, so it never becomes ready */
    bool abandoned : 1;     /* it leaves without having had its turn */
    bool released : 1;      /* its accesses' pins no longer count */
    struct failure *body_failure; /* of a `cpu` body; written without the lock */
    struct access accesses[];
};

_Static_assert(sizeof(berth_task) <= 192, "a kernel with four dependencies should fit 512 bytes");

/* What few tasks have. */
struct extras {
    struct opening *opening; /* for JOB_OPEN */
    uint64_t *lengths;       /* one an access, if some datum has a length */
    struct member *member;   /* for a task on a grid */
    struct turns *turns;     /* for a task that commutes */
    struct launch *launch;   /* for one that replays a segment */
    const struct site *site; /* of its device, if it runs in one */
    struct enclave *enclave; /* the streams there, once it is prepared */
    uint64_t eligible;       /* the devices that it may be given, if not all */
    int node;                /* for a task on the host: where, or NO_NODE */
    uint32_t halo_accesses;  /* which come after those of its dependencies */
    memory_id scratch_memory;
    uint64_t scratch_bytes;
    struct instance *scratch_block; /* while the task holds it */
    void *scratch;
    bool wants_status_word;
    int *status_word;
    struct status_slot *status_slot; /* where the word is, for a task on a device */
    int host_status_word;

    /* For a hybrid task, should it go to the host. */
    float host_seconds;
    berth_status (*host_body)(berth_task *task);
};

struct berth_group {
    berth_context *context;
    struct link link;
    uint64_t references; /* the caller's, and one for each task */
    uint64_t pending;    /* tasks that a wait would wait for */
    uint64_t cancelled_before, awaited_before;
    struct failure *failure;
    struct failure *unreported; /* the first that a wait on the context is still to report */
};

/* Visits each access, even one whose box is empty. None may be added meanwhile. */
#define EACH_LISTED_ACCESS(item, task)                              \
    for (struct access *item = (struct access *)(task)->accesses,   \
                       *item##_end = (item) + (task)->access_count; \
         (item) < item##_end; (item)++)

#define EACH_ACCESS(item, task)    \
    EACH_LISTED_ACCESS(item, task) \
        if ((item)->mode)

#define EACH_DATUM(item, task)              \
    EACH_LISTED_ACCESS(item##_access, task) \
        for (berth_data *item = item##_access->data; item; (item) = NULL)

static inline berth_task *task_of(const struct job *job)
{
    return CONTAINER(job, berth_task, job);
}

/* A passing list of tasks that are in no job_queue. It may grow while it is walked. */
struct task_chain {
    berth_task *first, *last;
};

#define CHAIN_EACH(task, chain) \
    for (berth_task *task = (chain)->first; task; (task) = task_of((task)->job.child))

static inline void task_chain_add(struct task_chain *chain, berth_task *task)
{
    task->job.child = NULL;
    if (chain->last)
        chain->last->job.child = &task->job;
    else
        chain->first = task;
    chain->last = task;
}

static inline berth_task *access_task(const struct access *access)
{
    return (berth_task *)((char *)(access - access->index) - offsetof(berth_task, accesses));
}

static inline bool access_reads(const struct access *access)
{
    return access->mode & BERTH_READ;
}

static inline bool access_writes(const struct access *access)
{
    return access->mode & BERTH_WRITE;
}

static inline bool access_needs_instance(const struct access *access)
{
    return memory_base(access->memory) != MEMORY_ANYWHERE;
}

/* As the body sees it. */
static inline uint64_t access_extent(const struct access *access, unsigned axis)
{
    struct span span = box_span(access->data, access->shows_whole ? NULL : access->box, axis);
    return span.end - span.begin;
}

/* Where the box begins, whatever the body is shown. */
static inline char *access_box_address(const struct access *access)
{
    if (!access->shows_whole || !access->address)
        return access->address;
    return access->address + datum_offset(access->data, access->memory, access->box) -
           datum_offset(access->data, access->memory, NULL);
}

static inline struct footprint access_footprint(const struct access *access)
{
    return datum_footprint(access->data, access->memory, access->box, access_box_address(access));
}

static inline const berth_data *task_first_output(const berth_task *task)
{
    EACH_ACCESS(access, task)
        if (access_writes(access))
            return access->data;
    return NULL;
}

/* Whether the caller submitted it as work, so that its failure spreads. */
static inline bool task_is_callers(const berth_task *task)
{
    return task->job.type == JOB_COMPUTE ? !task->auxiliary
                                         : task->job.type == JOB_OPEN && !task->lease;
}

static inline bool task_is_counted(const berth_task *task)
{
    return task_is_callers(task) && !task->job.uncounted;
}

static inline uint64_t *task_lengths(const berth_task *task)
{
    return task->extras ? task->extras->lengths : NULL;
}

static inline bool task_wants_status_word(const berth_task *task)
{
    return task->extras && task->extras->wants_status_word;
}

#endif
