/* Logical data: one value, with an instance in each memory that uses it.
 *
 * Wrapped memory is the datum's home. It is used in place, never evicted, and outside the budget.
 *
 *   After                                    the caller may
 *   wrapping, or submitting a writer         not touch it
 *   a wait on the context or the datum       read it; device copies stay valid
 *   an acquire, until the release            read or write it, as acquired
 *   unwrapping, or destroying the context    do anything
 *   destroying the datum                     do anything once the release callback has run, or
 *                                            the context has been waited on
 *
 * The wrapped memory of a spoiled datum holds unspecified values: a failed task may have used it
 * in place. */
#ifndef BERTH_DATA_H
#define BERTH_DATA_H

#include <berth/buffer.h>
#include <berth/context.h>
#include <berth/shape.h>

typedef struct berth_data berth_data;
typedef struct berth_lease berth_lease;

typedef enum berth_mode BERTH_ENUM {
    BERTH_READ = 1,
    BERTH_WRITE = 2,  /* sets every element, so the old value is not fetched */
    BERTH_UPDATE = 3, /* reads and writes */
    /* An update that may change places with its like: those that overlap exclude each other, but
     * go in the order that their tasks become ready. */
    BERTH_COMMUTE = 7,
    BERTH_REDUCE = 11 /* contributes, by way of a private copy: see berth/reduction.h */
} berth_mode;

typedef struct berth_data_desc {
    const char *name BERTH_ZERO; /* for messages; copied. By default "#1", "#2" and so on */
    berth_shape shape BERTH_ZERO;
    /* Memory to wrap: pageable, pinned, managed or on a device; Berth finds out which. Work of the
     * caller's on it must have finished, or be ordered first with berth_context_after. Null makes
     * shape-only data, which is allocated at first use and must be written before it is read. */
    void *memory BERTH_ZERO;
    berth_switch read_only BERTH_ZERO; /* refuses writers, and may overlap other read-only wraps */
    berth_switch write_back
        BERTH_ZERO; /* off: results are not copied home, which may then hold anything */
    /* Called once, on any thread, when the datum is gone and Berth has done with its memory. That
     * may be a thread that issues tasks, or a caller's within a wait, so it should be quick. */
    void (*release)(void *user) BERTH_ZERO;
    void *user BERTH_ZERO;
    /* On: pageable memory is registered with CUDA at its first use on a device, so that it is
     * copied as fast as pinned memory. That pays only if it is copied several times. Your own CUDA
     * calls then see it as pinned, and releasing the datum waits for every kernel on the device.
     * Memory that is strided, over the context's cap or already partly registered is staged as
     * usual. */
    berth_switch pin BERTH_ZERO;
    /* On, for data of one axis: it has a length, which a writer sets, and only that many elements
     * are copied or mean anything. It is the whole extent at first, and after a BERTH_WRITE that
     * sets none. Such data take no boxes. */
    berth_switch has_length BERTH_ZERO;
    /* The rank that has the value (berth/ranks.h). Others need give no `memory`. If they do, it
     * takes their copies and its first contents are ignored; if it is read-only, all of it is. */
    int32_t owner BERTH_ZERO;
    uint32_t reserved BERTH_ZERO; /* zero */
} berth_data_desc;

BERTH_API berth_status berth_data_define_sized(berth_context *context, const berth_data_desc *desc,
                                               size_t desc_size, berth_data **data);

/* The general constructor. Wrapped bytes may belong to one datum of the context only, unless all
 * that share them are read-only; interleaved tiles of one matrix share none. */
static inline berth_status berth_data_define(berth_context *context, const berth_data_desc *desc,
                                             berth_data **data)
{
    return berth_data_define_sized(context, desc, sizeof *desc, data);
}

/* Wraps the caller's memory, which may be null only if the shape is empty. */
BERTH_API berth_status berth_data_wrap(berth_context *context, void *memory, berth_shape shape,
                                       berth_data **data);

/* Shape-only data. */
BERTH_API berth_status berth_data_create(berth_context *context, berth_shape shape,
                                         berth_data **data);

/* Makes a buffer the home of a new datum, which frees it in the end, and zeroes `buffer`. The
 * context is ordered after an ordered buffer's stream, which is not kept. Nothing is written home:
 * get at the value through tasks and leases. */
BERTH_API berth_status berth_data_adopt(berth_context *context, berth_buffer *buffer,
                                        berth_shape shape, berth_data **data);

/* A datum with no bytes, which only orders tasks and carries their failures. */
BERTH_API berth_status berth_data_create_token(berth_context *context, berth_data **data);

/* Gives a datum new extents, in task order. As with realloc, `*data` is replaced, the elements that
 * both shapes have are kept, and new ones hold anything. Tasks already submitted see the old size.
 * The new datum has the old one's name, but no reducer, and is shape-only: the old one is
 * destroyed, so memory that it wraps gets its last value and is handed back. One that had no value,
 * or no elements, must be written before it is read. The rank and element size cannot change, and
 * a datum that has tiles or a length is refused. Unlike realloc it allocates later: if memory is
 * short then, the new datum is spoiled, and a wait says so. Blocks while the window is full. */
BERTH_API berth_status berth_data_resize(berth_data **data, berth_shape shape);

/* Gives up the handle. Tasks already submitted still run, and wrapped data is then written home.
 * Never blocks or fails. Null is ignored. */
BERTH_API void berth_data_destroy(berth_data *data);

/* Destroys the datum and blocks until its memory holds the result and is the caller's again.
 * Waits for this datum's tasks alone. If the datum is spoiled, returns the cause. The handle is
 * gone whatever the status, except BERTH_ERROR_DEADLOCK. */
BERTH_API berth_status berth_data_unwrap(berth_data *data);

/* Blocks until the datum's writers have finished and its wrapped memory, if any, holds the
 * result. If the datum is spoiled, returns the cause; a wait on the context, or on the failed
 * task's group, still reports that failure too. */
BERTH_API berth_status berth_data_wait(berth_data *data);

/* Declares, in task order, that the value is no longer needed: it is not written home, Berth's
 * instances are freed, and it must be written before it is read again. Clears a failure. Blocks
 * while the window is full. */
BERTH_API berth_status berth_data_discard(berth_data *data);

/* Copies the value to a place, or to the devices of a replicated one, in task order. It is a hint:
 * one that finds the datum spoiled or memory short does nothing. Blocks while the window is full.
 */
BERTH_API berth_status berth_data_prefetch(berth_data *data, berth_place place);

/* Gives the datum an instance whose address stays fixed, at a resolved place that is not
 * replicated, and returns that address. Its contents are current only within a task or a lease
 * there. Blocks until the datum's earlier writers are issued. Lasts until berth_data_let_go or
 * destruction. */
BERTH_API berth_status berth_data_keep(berth_data *data, berth_place place, void **address);
BERTH_API berth_status berth_data_let_go(berth_data *data, berth_place place);

/* Maps an address in one instance of the datum to the same byte of its instance at a place, and
 * copies nothing. Both must stay where they are: the home, or kept, lent or in use by a task. */
BERTH_API berth_status berth_data_translate(berth_data *data, const void *address,
                                            berth_place place, void **translated);

/* Lends an instance to the caller, in task order. Blocks until it is current and conflicting
 * tasks have finished; later ones wait for the release. The affine place is the host, and the auto
 * place is refused. Whatever the caller starts on the memory must finish before the release. If a
 * datum to be read is spoiled, returns the cause. */
BERTH_API berth_status berth_data_acquire(berth_data *data, berth_place place, berth_mode mode,
                                          berth_lease **lease);

/* The same for work in a caller's stream: the stream waits for the instance, and later tasks wait
 * for what is in the stream at the release. The affine place is the stream's device. Blocks as
 * berth_context_fence does, for this datum's tasks alone. */
BERTH_API berth_status berth_data_acquire_on(berth_data *data, berth_place place, berth_mode mode,
                                             berth_stream stream, berth_lease **lease);

/* The lent instance: its first element, and its stride along an axis in elements. */
BERTH_API void *berth_lease_data(const berth_lease *lease);
BERTH_API uint64_t berth_lease_stride(const berth_lease *lease, unsigned axis);

/* As berth_task_length and berth_task_set_length. The release publishes the length. */
BERTH_API uint64_t berth_lease_length(const berth_lease *lease);
BERTH_API berth_status berth_lease_set_length(berth_lease *lease, uint64_t length);

/* Ends the lease, whatever the status. A stream that it was acquired on must still exist. */
BERTH_API berth_status berth_lease_release(berth_lease *lease);

#endif
