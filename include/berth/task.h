/* Describing and submitting tasks. Whatever runs where and when, the result is that of running
 * the tasks one after another, in the order of submission but for those that commute or reduce. */
#ifndef BERTH_TASK_H
#define BERTH_TASK_H

#include <berth/body.h>
#include <berth/data.h>
#include <berth/group.h>
#include <berth/member.h>

/* What tasks of one sort share. It is copied at submission, but its name is not.
 *
 * A body runs later, on any thread, and uses only what berth/body.h gives it. `cuda` enqueues its
 * work on the task's stream, with the device's primary context current, and returns without
 * waiting. `cpu` does the work itself; the simulator also runs it in place of `cuda`.
 *
 * A body that returns another status than BERTH_OK spoils what the task writes and whatever is
 * computed from that. Tasks that would read spoiled data are skipped, and spoiled data is not
 * written home. Overwriting it recovers. A wait passes on a status that can name a cause (INVALID,
 * OUT_OF_MEMORY, NO_DEVICE, UNSUPPORTED, UNINITIALIZED, DRIVER, IO); any other becomes
 * BERTH_ERROR_TASK. */
typedef struct berth_kind {
    const char *name BERTH_ZERO;
    berth_status (*cuda)(berth_task *task) BERTH_ZERO;
    berth_status (*cpu)(berth_task *task) BERTH_ZERO;
    berth_switch status_word BERTH_ZERO; /* on: its tasks get a berth_task_status_word */
    /* On: its tasks get a berth_task_communicator. `on` must be a device or a grid of devices. */
    berth_switch collective BERTH_ZERO;
    /* On: either body will do, so a task that is `on` auto and names no place for its data goes to
     * a CPU worker if it would finish first there, or fits no device. Which body runs may differ
     * from run to run, and so may the rounding. By default CPUs serve only where there is no GPU.
     */
    berth_switch hybrid BERTH_ZERO;
    /* Whether what `cuda` enqueues may be captured once and replayed, without calling it again. By
     * default only a recording does that (berth/replay.h). On: automatic replay may too, as it may
     * for any kernel that Berth launches itself. Off: neither does, not even for such a kernel. */
    berth_switch replayable BERTH_ZERO;
} berth_kind;

/* A kernel that Berth launches itself, in place of a `cuda` body. Its parameters are a pointer for
 * each dependency that is not a token; then the arguments, as one parameter, if there are any;
 * then a pointer to the scratch, if there is any; then one to the status word, if there is one;
 * and last a berth_member, if it takes one. */
typedef struct berth_kernel {
    /* A CUkernel or cudaKernel_t, or a CUfunction of the task's device. It may be null where the
     * kind's `cpu` body runs in its place: on the host, and in the simulator. */
    const void *function BERTH_ZERO;
    uint32_t grid[3] BERTH_ZERO; /* zero means one */
    uint32_t block[3] BERTH_ZERO;
    uint32_t shared_bytes BERTH_ZERO;
    berth_switch takes_member BERTH_ZERO;
} berth_kernel;

typedef struct berth_dep {
    berth_data *data;
    berth_mode mode;
    berth_switch halo; /* on, for a tile: see berth_with_halo */
    berth_place place;
    /* The part that the task touches; null for all. Only that part is moved, and tasks on parts
     * that do not overlap are independent. The instance is still allocated whole, unlike a tile's
     * (berth/tiling.h). Copied at submission. */
    const berth_box *box;
    /* For a task on a grid: how far a member reaches. Null for anywhere. Copied at submission. */
    const berth_reach *reach;
} berth_dep;

/* A hint of how long a task takes: `seconds`, plus the longer of its arithmetic and its memory
 * traffic at the speed of wherever it runs. This struct never grows. */
typedef struct berth_cost {
    double flops BERTH_ZERO;
    double bytes BERTH_ZERO;
    double seconds BERTH_ZERO;
} berth_cost;

/* C++ wants designators in this order. */
typedef struct berth_task_desc {
    const berth_kind *kind BERTH_ZERO;     /* may be null with a kernel, and in berth_task_begin */
    const berth_kernel *kernel BERTH_ZERO; /* copied */
    berth_exec on BERTH_ZERO;
    const void *args BERTH_ZERO; /* copied, to memory aligned to 16 bytes */
    uint64_t args_size BERTH_ZERO;
    const berth_dep *deps BERTH_ZERO; /* a datum may appear more than once */
    uint64_t dep_count BERTH_ZERO;
    uint64_t scratch_bytes BERTH_ZERO; /* in the memory of wherever the task runs */
    berth_cost cost BERTH_ZERO;
    berth_group *group BERTH_ZERO;
    /* Among tasks that are ready, higher goes first. One above zero also passes to the tasks that
     * this one waits for, and asks for a stream of high priority. */
    int32_t priority BERTH_ZERO;
    uint32_t rank_plus_one BERTH_ZERO; /* as BERTH_ON_RANK sets it (berth/ranks.h) */
    /* On a grid: how data at places that are not composite are shared out. Copied. */
    const berth_partition *partition BERTH_ZERO;
} berth_task_desc;

static inline berth_dep berth_read(berth_data *data)
{
    berth_dep dep = {data, BERTH_READ, BERTH_DEFAULT, berth_place_affine(), NULL, NULL};
    return dep;
}

static inline berth_dep berth_write(berth_data *data)
{
    berth_dep dep = {data, BERTH_WRITE, BERTH_DEFAULT, berth_place_affine(), NULL, NULL};
    return dep;
}

static inline berth_dep berth_update(berth_data *data)
{
    berth_dep dep = {data, BERTH_UPDATE, BERTH_DEFAULT, berth_place_affine(), NULL, NULL};
    return dep;
}

static inline berth_dep berth_commute(berth_data *data)
{
    berth_dep dep = {data, BERTH_COMMUTE, BERTH_DEFAULT, berth_place_affine(), NULL, NULL};
    return dep;
}

/* berth_at(berth_read(x), berth_place_host()) */
static inline berth_dep berth_at(berth_dep dep, berth_place place)
{
    dep.place = place;
    return dep;
}

/* berth_within(berth_update(x), &box) */
static inline berth_dep berth_within(berth_dep dep, const berth_box *box)
{
    dep.box = box;
    return dep;
}

/* berth_reaching(berth_read(x), &one_row) */
static inline berth_dep berth_reaching(berth_dep dep, const berth_reach *reach)
{
    dep.reach = reach;
    return dep;
}

/* The sizes of the four structs, as the calling program was compiled. */
typedef struct berth_task_sizes {
    uint16_t desc, kind, kernel, dep;
} berth_task_sizes;

static inline berth_task_sizes berth_task_sizes_here(void)
{
    berth_task_sizes sizes = {sizeof(berth_task_desc), sizeof(berth_kind), sizeof(berth_kernel),
                              sizeof(berth_dep)};
    return sizes;
}

BERTH_API berth_status berth_task_submit_sized(berth_context *context, const berth_task_desc *desc,
                                               berth_task_sizes sizes);
BERTH_API berth_status berth_task_try_submit_sized(berth_context *context,
                                                   const berth_task_desc *desc,
                                                   berth_task_sizes sizes);
BERTH_API berth_status berth_task_begin_sized(berth_context *context, const berth_task_desc *desc,
                                              berth_task_sizes sizes, berth_task **task);

/* Checks the task and queues it. Refuses at once one that reads data never written, has no body for
 * where it must run, or can never fit the budget. (Where part of a datum has been written, a read
 * of another part fails only when its turn comes. So does one after an acquire or a begin that
 * would have written first, but failed.) Blocks while the window is full; in a body that is
 * BERTH_ERROR_DEADLOCK. A task on a caller's stream is issued before the call returns, as if
 * between berth_task_begin and berth_task_end; on a grid that has one, so are all before it. */
static inline berth_status berth_task_submit(berth_context *context, const berth_task_desc *desc)
{
    return berth_task_submit_sized(context, desc, berth_task_sizes_here());
}

/* The same, but returns BERTH_NOT_READY where that would block, and takes no caller's stream. */
static inline berth_status berth_task_try_submit(berth_context *context,
                                                 const berth_task_desc *desc)
{
    return berth_task_try_submit_sized(context, desc, berth_task_sizes_here());
}

/* Opens a task whose body is the caller's own code, up to berth_task_end; the kind's bodies are
 * not called, so the task goes to a device, if the context has one, unless `on` says otherwise. On
 * a device it blocks as berth_context_fence does, for the task's predecessors alone, and the caller
 * enqueues work on berth_task_stream, making berth_task_device current if it needs to. On the host
 * it blocks until they have finished. If an input is spoiled, returns the cause, and the task
 * counts as skipped. On a grid, it opens the first member: see berth_task_next. */
static inline berth_status berth_task_begin(berth_context *context, const berth_task_desc *desc,
                                            berth_task **task)
{
    return berth_task_begin_sized(context, desc, berth_task_sizes_here(), task);
}

/* Closes the task, whatever the status. `outcome` is what a body would have returned. Members of a
 * grid that have not been opened fail, and so spoil what they would have written. */
BERTH_API berth_status berth_task_end(berth_task *task, berth_status outcome);

/* Closes a member of an open task as a success, and opens the next, blocking as berth_task_begin
 * does. `*task` becomes that member, or null after the last, when the task has ended:
 *
 *   for (status = BERTH_BEGIN(context, &task, .on = grid); !status && task;
 *        status = berth_task_next(&task))
 *
 * It becomes null too if the next member cannot be opened, and then the rest fail with that cause.
 * Only a call that is refused outright, as from a body, leaves the task open. */
BERTH_API berth_status berth_task_next(berth_task **task);

/* BERTH_SUBMIT(context, .kind = &axpy, BERTH_ARGS(alpha),
 *              BERTH_DEPS(berth_read(x), berth_update(y)));
 *
 * BERTH_ARGS takes one lvalue, often a struct. BERTH_BEGIN(context, &task, ...) is alike.
 *
 * C++ wants the order kind, kernel, on, BERTH_ARGS, BERTH_DEPS, scratch_bytes, cost, group,
 * priority, BERTH_ON_RANK, partition. There, what BERTH_DEPS makes lasts for one statement only: a
 * descriptor with a name needs `.deps` and `.dep_count` set from an array with a name. */
#ifdef __cplusplus
extern "C++" template <typename T> inline const void *berth_detail_args_of(const T *value)
{
    static_assert(__is_trivially_copyable(T), "a task's arguments are copied as bytes");
    return value;
}

/* C++ has no compound literals, but a temporary lasts until its statement ends. */
extern "C++" template <typename T> inline const T *berth_detail_address_of(const T &value)
{
    return &value;
}
extern "C++" template <size_t Count>
inline const berth_dep *berth_detail_first_dep(const berth_dep (&deps)[Count])
{
    return deps;
}
extern "C++" template <size_t Count>
char (&berth_detail_char_per_dep(const berth_dep (&)[Count]))[Count];

#define BERTH_ARGS(value) .args = berth_detail_args_of(&(value)), .args_size = sizeof(value)
#define BERTH_TASK(...) berth_detail_address_of(berth_task_desc{__VA_ARGS__})
#define BERTH_DEPS(...)                            \
    .deps = berth_detail_first_dep({__VA_ARGS__}), \
    .dep_count = sizeof(berth_detail_char_per_dep({__VA_ARGS__}))
#else
#define BERTH_ARGS(value) .args = &(value), .args_size = sizeof(value)
#define BERTH_TASK(...) (&(const berth_task_desc){__VA_ARGS__})
#define BERTH_DEPS(...)                       \
    .deps = (const berth_dep[]){__VA_ARGS__}, \
    .dep_count = sizeof((berth_dep[]){__VA_ARGS__}) / sizeof(berth_dep)
#endif

#define BERTH_SUBMIT(context, ...) berth_task_submit(context, BERTH_TASK(__VA_ARGS__))
#define BERTH_TRY_SUBMIT(context, ...) berth_task_try_submit(context, BERTH_TASK(__VA_ARGS__))
#define BERTH_BEGIN(context, task, ...) berth_task_begin(context, BERTH_TASK(__VA_ARGS__), task)

#endif
