/* What a body, or the code of an open task, can ask of its task. None of it blocks, and what it
 * returns is good for this task only. A dependency or axis out of range gives null or zero. */
#ifndef BERTH_BODY_H
#define BERTH_BODY_H

#include <berth/base.h>

typedef struct berth_task berth_task;

/* The first element of a dependency, or of its box. Null for a token or an empty shape. Berth's
 * own instances are aligned to 256 bytes; a tile that has a halo starts some way into its own. */
BERTH_API void *berth_task_data(const berth_task *task, size_t dep);

/* The dependency's length and stride along an axis, in elements. The stride is that of the
 * instance at hand: the wrapped memory's at home, and elsewhere packed. But a tile whose tiling
 * has a halo always has room for that, whether or not the dependency asks for it. */
BERTH_API uint64_t berth_task_extent(const berth_task *task, size_t dep, unsigned axis);
BERTH_API uint64_t berth_task_stride(const berth_task *task, size_t dep, unsigned axis);

/* How many elements of a dependency of one axis mean anything: its length if it has one, else its
 * extent. A kernel given by a launch descriptor is not told. */
BERTH_API uint64_t berth_task_length(const berth_task *task, size_t dep);

/* Sets the length of a datum that the task writes. For a task on the host or an open one, since
 * the length must be known before the next task is issued. */
BERTH_API berth_status berth_task_set_length(berth_task *task, size_t dep, uint64_t length);

/* The task's copy of its arguments, or null if it has none. */
BERTH_API const void *berth_task_args(const berth_task *task);

/* Uninitialised memory of the size asked for, aligned to 256 bytes. */
BERTH_API void *berth_task_scratch(const berth_task *task);

/* Where the task runs. On the host the device is -1 and the stream is null. Where GPUs are split,
 * CUDA knows the device by the number that berth_device_query gives. A stream of Berth's stays
 * valid as long as the machine, unless it is in a CUDA context of the caller's. */
BERTH_API int berth_task_device(const berth_task *task);
BERTH_API berth_stream berth_task_stream(const berth_task *task);

/* An int that starts at zero and that the task's kernels can set, such as cuSOLVER's `info`. If it
 * is not zero when they have finished, the task has failed with BERTH_ERROR_TASK, and the message
 * ends in "status word N". A `cpu` body sets it directly. Null unless the kind asks for one. */
BERTH_API int *berth_task_status_word(const berth_task *task);

/* Words the failure, for `return berth_task_fail(task, ...)`. Returns BERTH_ERROR_TASK. */
BERTH_API berth_status berth_task_fail(berth_task *task, const char *format, ...)
    __attribute__((__format__(__printf__, 2, 3)));

/* State that is made once per stream, such as a library handle; for tasks on CPU workers, once per
 * worker. The address of this struct identifies it, so make it static. It never grows. */
typedef struct berth_state_kind {
    /* Runs within the first task that asks, whose stream and device it may look up. */
    berth_status (*create)(berth_task *task, void *user, void **state);
    /* Runs as the context is destroyed, or after the recording that it was made for, with the
     * stream idle but alive and its device current. */
    void (*destroy)(void *state);
    void *user;
} berth_state_kind;

/* Finds or creates the state. No other task uses it until this one's body returns. A task on a
 * caller's stream, or open on the host, has none: BERTH_ERROR_UNSUPPORTED. */
BERTH_API berth_status berth_task_state(berth_task *task, const berth_state_kind *kind,
                                        void **state);

#endif
