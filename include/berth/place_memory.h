/* Raw memory at a place, and places made of the caller's own memory. None of it needs a context or
 * a current device, and none changes the current device. Replicated and unresolved places cannot
 * allocate: BERTH_ERROR_INVALID. */
#ifndef BERTH_PLACE_MEMORY_H
#define BERTH_PLACE_MEMORY_H

#include <berth/foreign_context.h>
#include <berth/resource.h>
#include <berth/shape.h>

/* A place whose memory comes from the resource, and lies where the resource says. It is good while
 * the resource is alive, and a context that is given it retains the resource. Null gives the
 * invalid place. */
BERTH_API berth_place berth_place_user(berth_resource *resource);

/* Memory that is allocated in a CUDA context of the caller's, and tasks that run in that context.
 * It must outlast the memory and the Berth contexts that use it. A primary context gives the plain
 * device. */
BERTH_API berth_status berth_place_cuda_context(berth_machine *machine,
                                                berth_cuda_context cuda_context,
                                                berth_place *place);
BERTH_API berth_status berth_exec_cuda_context(berth_machine *machine,
                                               berth_cuda_context cuda_context, berth_exec *exec);

/* At a stream-ordered place the memory may be used in `stream` at once, and elsewhere only after
 * it. Other places ignore the stream, and may block. Zero bytes give null. A composite place needs
 * a shape, and so refuses. */
BERTH_API berth_status berth_place_allocate(berth_machine *machine, berth_place place,
                                            uint64_t bytes, berth_stream stream, void **address);

/* The same for a packed array. Refuses a size that overflows or exceeds PTRDIFF_MAX, and
 * strides that leave gaps.
 * A context that wraps a composite array takes it as plain memory of its first block's device. */
BERTH_API berth_status berth_place_allocate_nd(berth_machine *machine, berth_place place,
                                               berth_shape shape, berth_stream stream,
                                               void **address);

/* `bytes` is the size that was allocated. At a stream-ordered place the free follows the work in
 * `stream`. Other places first wait for that stream, and all other work on the memory must have
 * finished. Null is ignored. */
BERTH_API berth_status berth_place_deallocate(berth_machine *machine, berth_place place,
                                              void *address, uint64_t bytes, berth_stream stream);

/* Physical memory for cuMemMap: a CUmemGenericAllocationHandle, of a multiple of
 * berth_machine_granularity. Host and device memory have it; managed memory and user-defined and
 * composite places do not: BERTH_ERROR_UNSUPPORTED. */
BERTH_API berth_status berth_place_mem_create(berth_machine *machine, berth_place place,
                                              uint64_t bytes, uint64_t *handle);

/* As cuMemRelease. */
BERTH_API berth_status berth_place_mem_release(berth_machine *machine, uint64_t handle);

#endif
