/* Ordering Berth's streams with one that is not its own. The handle is used only during the call,
 * on the caller's thread, since it may be destroyed or mean something else afterwards. */
#ifndef BERTH_SCHEDULER_GUEST_H
#define BERTH_SCHEDULER_GUEST_H

#include "scheduler/scheduler.h"

/* Makes `stream` wait for what needs_hand_over gave, once that is issued. Lets go of the lock. */
void guest_follow_berth(struct gpu *gpu, CUstream stream, struct queue *waits);

/* The other way takes a wait that was set aside earlier, so that it cannot fail. */
berth_status guest_reserve(struct gpu *gpu, struct op **wait);

/* The stamp of what is in `stream` now. Lets go of the lock. */
struct stamp guest_stamp(struct gpu *gpu, CUstream stream, struct op *wait);

/* Gives back a wait that was reserved in vain. */
void guest_cancel(struct gpu *gpu, struct op *wait);

/* The scheduler's parts of berth_context_after and berth_context_fence. */
berth_status guest_order_before(struct gpu *gpu, CUstream stream);
berth_status guest_fence(struct gpu *gpu, CUstream stream);

#endif
