/* Calling the driver on a stream of the caller's. */
#ifndef BERTH_PLACES_STREAM_ORDER_H
#define BERTH_PLACES_STREAM_ORDER_H

#include "places/machine.h"

/* Makes the stream's context current, whichever it is, until context_leave. With none
 * current, a default stream means that of a device in use. The machine has a GPU. */
berth_status stream_context_enter(berth_machine *machine, berth_stream stream);

#endif
