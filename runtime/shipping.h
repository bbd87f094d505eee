/* Making and posting the chores of scheduler/shipment.h. Call these with the submission lock. */
#ifndef BERTH_RUNTIME_SHIPPING_H
#define BERTH_RUNTIME_SHIPPING_H

#include "runtime/post.h"
#include "scheduler/shipment.h"

/* It reads the one box and writes the other, either of which may be null. It has no cargo yet.
 * Null if memory has run out. */
berth_task *shipping_new(berth_data *to, const struct span *to_box, berth_data *from,
                         const struct span *from_box);

/* Queues a chore that no room was made for, and keeps the lock. It may overfill the window. */
void shipping_post(berth_context *context, berth_task *chore);

/* For one that was never posted. Null is ignored. */
void shipping_take_back(berth_context *context, berth_task *chore);

#endif
