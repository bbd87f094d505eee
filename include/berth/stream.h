/* Ordering the caller's own streams, which is what handing a buffer over takes.
 *
 * A default stream means that of the current context, or with none current that of a device in
 * use. With no GPU, all work is done when its call returns, so these do nothing. */
#ifndef BERTH_STREAM_H
#define BERTH_STREAM_H

#include <berth/machine.h>

/* Blocks until the stream has finished all that it has been given. */
BERTH_API berth_status berth_stream_wait(berth_machine *machine, berth_stream stream);

/* What `consumer` is given from now on waits for all that `producer` has been given so far. They
 * may be of different devices. Does not block. */
BERTH_API berth_status berth_stream_wait_stream(berth_machine *machine, berth_stream consumer,
                                                berth_stream producer);

#endif
