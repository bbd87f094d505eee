/* What can be asked of any place. None of it needs a context, and only the functions that take a
 * machine look at the hardware. Places that were built alike are equal. */
#ifndef BERTH_PLACE_ALGEBRA_H
#define BERTH_PLACE_ALGEBRA_H

#include <berth/machine.h>
#include <berth/place.h>

/* What berth_place_ordinal gives for the places that are no device's. */
#define BERTH_ORDINAL_HOST (-1)
#define BERTH_ORDINAL_MANAGED (-2)

static inline bool berth_place_is(berth_place place, berth_place_kind kind)
{
    return place.kind == kind;
}

static inline bool berth_exec_is(berth_exec exec, berth_exec_kind kind)
{
    return exec.kind == kind;
}

/* Whether it says where the bytes are: all but the invalid, affine, auto and deferred places. */
BERTH_API bool berth_place_is_resolved(berth_place place);

/* Whether its memory is allocated in stream order. A device that has no pools still says so, and
 * falls back on plain allocation. */
BERTH_API bool berth_place_is_stream_ordered(berth_place place);

/* A total order: negative, zero or positive. Equal places have equal hashes. */
BERTH_API int berth_place_compare(berth_place a, berth_place b);
BERTH_API int berth_exec_compare(berth_exec a, berth_exec b);
BERTH_API bool berth_place_equal(berth_place a, berth_place b);
BERTH_API bool berth_exec_equal(berth_exec a, berth_exec b);
BERTH_API uint64_t berth_place_hash(berth_place place);
BERTH_API uint64_t berth_exec_hash(berth_exec exec);

/* Write a description such as "device 3", as snprintf does, and return its whole length. */
BERTH_API size_t berth_place_format(berth_place place, char *text, size_t size);
BERTH_API size_t berth_exec_format(berth_exec exec, char *text, size_t size);

/* The one device whose memory it is, or BERTH_ORDINAL_HOST or _MANAGED. Unresolved, composite and
 * replicated places have none: BERTH_ERROR_INVALID. */
BERTH_API berth_status berth_place_ordinal(berth_place place, int *ordinal);

/* A dense number for tables: 0 for managed memory, 1 for the host, and d + 2 for any of Berth's
 * places on device d. Other places have none. The inverse gives managed, host and device places. */
BERTH_API berth_status berth_place_to_index(berth_place place, uint64_t *index);
BERTH_API berth_status berth_place_from_index(uint64_t index, berth_place *place);

/* The device of the calling thread's current CUDA context now, or device 0 if it has none. */
BERTH_API berth_status berth_place_current_device(berth_machine *machine, berth_place *place);

/* Where a task would run to be near a resolved place: on the host for host and managed memory, and
 * on their grid for composite and replicated places. */
BERTH_API berth_status berth_place_affine_exec(berth_place place, berth_exec *exec);

/* The reverse: the auto place for the auto one, and for a grid its composite place with the default
 * partition. */
BERTH_API berth_status berth_exec_affine_place(berth_machine *machine, berth_exec exec,
                                               berth_place *place);

/* A stream for copies to and from a resolved place, which the machine owns. Null with no GPU. */
BERTH_API berth_status berth_place_stream(berth_machine *machine, berth_place place,
                                          berth_stream *stream);

#endif
