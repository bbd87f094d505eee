/* Memory in a CUDA context of the caller's own. Copies, fills and pointer queries find the context
 * from the address, so they need nothing more. For tasks, see berth/place_memory.h. */
#ifndef BERTH_FOREIGN_CONTEXT_H
#define BERTH_FOREIGN_CONTEXT_H

#include <berth/resource.h>

/* The same type as CUcontext. Berth borrows it: it must outlast whatever is made in it. */
typedef struct CUctx_st *berth_cuda_context;

/* A synchronous resource that allocates in the context: its device's memory, pinned memory or
 * managed memory, as `kind` is BERTH_PLACE_DEVICE, BERTH_PLACE_HOST or BERTH_PLACE_MANAGED. */
BERTH_API berth_status berth_resource_create_in_cuda_context(berth_machine *machine,
                                                             berth_cuda_context cuda_context,
                                                             berth_place_kind kind,
                                                             berth_resource **resource);

#endif
