/* The context and stream in which a caller's copy or fill runs.
 *
 * A blocking one takes the legacy stream of its memory's context. An ordered one takes the caller's
 * stream, unless its device memory is all in other contexts. Then it makes a detour through a
 * stream in one of those, tied to the caller's by an event at each end. */
#ifndef BERTH_PLACES_PASSAGE_H
#define BERTH_PLACES_PASSAGE_H

#include "places/pointer.h"

/* Set the first three fields, and zero the rest. */
struct passage {
    berth_machine *machine;
    bool blocking;
    CUstream stream; /* the caller's, and once open the one to use */

    CUcontext context; /* null if the CPU does the work */
    /* The contexts that hold the ends, for those in device memory. */
    CUcontext to_context, from_context;
    bool captured; /* asked only where it matters */
    bool detoured;
    CUcontext callers_context;
    CUstream callers_stream;
};

/* Makes the context current. If only a CPU can do the work, or would do it best, it instead waits
 * for the stream and leaves `context` null. A fill has no `from`. */
berth_status passage_open(struct passage *passage, const berth_pointer_info *to,
                          const berth_pointer_info *from);

/* Ends an open passage whose work was enqueued with `result`. A blocking one waits. */
berth_status passage_close(struct passage *passage, CUresult result, const char *action);

/* Whether a copy is to name the contexts of its ends. CUDA cannot capture the calls that do. */
static inline bool passage_crosses_contexts(const struct passage *passage)
{
    return passage->to_context && passage->from_context &&
           passage->to_context != passage->from_context && !passage->captured;
}

#endif
