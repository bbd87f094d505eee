/* Filling any memory with a pattern. What berth/copy.h says of waiting, streams and errors holds
 * here too, but an `_async` fill blocks only on pageable memory or for a pattern over 64 bytes. */
#ifndef BERTH_FILL_H
#define BERTH_FILL_H

#include <berth/machine.h>
#include <berth/view.h>

/* Repeats a pattern of any length through `to`, which must hold a whole number of them and needs
 * no alignment. The host reads the pattern during the call, so it cannot be in device memory. */
BERTH_API berth_status berth_fill(berth_machine *machine, berth_view to, berth_const_view pattern);
BERTH_API berth_status berth_fill_async(berth_machine *machine, berth_view to,
                                        berth_const_view pattern, berth_stream stream);

static inline berth_status berth_zero(berth_machine *machine, berth_view to)
{
    return berth_fill(machine, to, berth_const_view_of("", 1));
}

static inline berth_status berth_zero_async(berth_machine *machine, berth_view to,
                                            berth_stream stream)
{
    return berth_fill_async(machine, to, berth_const_view_of("", 1), stream);
}

#endif
