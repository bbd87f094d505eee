/* Copies between any two memories: pageable, pinned, managed, or of any device or CUDA context,
 * with or without peer access. They need no Berth context and track nothing.
 *
 * A blocking function returns once the bytes have arrived. If it touches device or managed memory
 * it follows the work in that memory's legacy default stream, and in no non-blocking stream.
 *
 * An `_async` function is ordered in the stream, which may be of any device or CUDA context. A
 * default stream is that of the current CUDA context or, with none current, of the memory's. It may
 * block if an end is pageable or both are on the host. A pageable source has been read when it
 * returns; other memory must last until the stream gets there. With no GPU it acts at once.
 *
 * Bad arguments are BERTH_ERROR_INVALID and change nothing. Among them are ends that share a byte,
 * and a range that runs past its device or managed allocation. If CUDA fails, part of the
 * destination may have been written. The caller's current CUDA context never changes. A `cpu` body
 * may call all of these. */
#ifndef BERTH_COPY_H
#define BERTH_COPY_H

#include <berth/machine.h>
#include <berth/view.h>

/* Copies all of `from` to the start of `to`, which must be at least as long. */
BERTH_API berth_status berth_copy(berth_machine *machine, berth_view to, berth_const_view from);
BERTH_API berth_status berth_copy_async(berth_machine *machine, berth_view to,
                                        berth_const_view from, berth_stream stream);

#endif
